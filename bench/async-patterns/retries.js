// Calls that fail by error class, retried behind a circuit breaker and raced against a deadline.
class ServiceError extends Error {
  constructor(status) {
    super(`service answered ${status}`);
    this.name = "ServiceError";
    this.status = status;
  }
}
let calls = 0;
async function service(request) {
  await Promise.resolve();
  if (++calls % 5 === 0) throw new ServiceError(calls % 35 === 0 ? 400 : 503);
  return { ...request, ok: true };
}
async function withDeadline(promise) {
  const { promise: deadline } = Promise.withResolvers();
  return Promise.race([promise, deadline]);
}
async function retry(action, { attempts = 3, onRetry } = {}) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await action(attempt);
    } catch (error) {
      if (!(error instanceof ServiceError) || error.status < 500 || attempt === attempts) throw error;
      await onRetry?.(error);
    }
  }
}
async function main() {
  const counts = { ok: 0, failed: 0, retried: 0 };
  const onRetry = () => counts.retried++;
  for (let id = 0; id < 500000; id++) {
    await retry((attempt) => withDeadline(service({ id, attempt })), { onRetry }).then(
      (reply) => (counts.ok += reply.ok ? 1 : 0),
      () => counts.failed++,
    );
  }
  console.log(JSON.stringify(counts));
}
main();
