/* What lowered code calls, in ES5. Each helper is one function declaration, after a blank line, and goes at the end of
 * an output only if something there names it. It may name only earlier ones, and helpers.c lists them in this order.
 * A `$` at the start of a name stands for a prefix that is free in the program. */
/* eslint-disable no-unused-vars */

// The global object, for a program that hides a built-in name.
function $global() {
  return typeof globalThis === "object" ? globalThis : (0, eval)("this");
}

// The promise functions as they were when the program started.
function $natives() {
  if (!$natives.saved && typeof Promise === "function") {
    $natives.saved = { Promise: Promise, resolve: Promise.resolve, then: Promise.prototype.then };
  }
  return $natives.saved;
}

// Calls back once `value` has settled, after as many ticks as the operator takes.
function $when(value, onFulfilled, onRejected) {
  var natives = $natives(),
    promise;
  try {
    promise = natives.resolve.call(natives.Promise, value);
  } catch (error) {
    return onRejected(error);
  }
  // Only `then` reads `constructor` a second time, so a getter for it is hidden meanwhile.
  var hides =
    promise.__lookupGetter__ &&
    promise.__lookupGetter__("constructor") &&
    !Object.prototype.hasOwnProperty.call(promise, "constructor") &&
    Object.isExtensible(promise);
  if (hides) Object.defineProperty(promise, "constructor", { configurable: true });
  natives.then.call(promise, onFulfilled, onRejected);
  if (hides) delete promise.constructor;
}

// Runs a generator to its end, waiting for each value that it gives.
function $async(self, args, body) {
  return new ($natives().Promise)(function (resolve, reject) {
    var generator = body.apply(self, args);
    function resume(method, sent) {
      var result;
      try {
        result = generator[method](sent);
      } catch (error) {
        return reject(error);
      }
      if (result.done) resolve(result.value);
      else $when(result.value, onFulfilled, onRejected);
    }
    function onFulfilled(value) {
      resume("next", value);
    }
    function onRejected(error) {
      resume("throw", error);
    }
    onFulfilled();
  });
}

function $checkResult(result) {
  if (Object(result) !== result) throw new TypeError("Iterator result " + String(result) + " is not an object");
  return result;
}

// An iterator being stepped. It `isOpen` from a step that gave a value until the next one, and only then is it closed.
function $Cursor(iterator) {
  this.iterator = iterator;
  this.nextMethod = $checkResult(iterator).next;
  this.isOpen = this.isDone = false;
  this.value = this.result = undefined;
}

function $cursorMethods() {
  var methods = $Cursor.prototype,
    call = Function.prototype.call;
  methods.next = function () {
    this.isOpen = false;
    return call.call(this.nextMethod, this.iterator);
  };
  methods.accept = function (result, ignoresValue) {
    this.isDone = !!$checkResult(result).done;
    this.value = this.isDone || ignoresValue ? undefined : result.value;
    return (this.isOpen = !this.isDone);
  };
  methods.step = function (ignoresValue) {
    return !this.isDone && this.accept(this.next(), ignoresValue);
  };
  methods.rest = function () {
    var values = [];
    while (this.step()) values[values.length] = this.value;
    return values;
  };
  // Whether the iterator has the optional method. What that gave is in `result`.
  methods.send = function (name, args) {
    var method = name === "next" ? this.nextMethod : this.iterator[name];
    if (name !== "next" && (method === undefined || method === null)) return false;
    this.result = Function.prototype.apply.call(method, this.iterator, args);
    return true;
  };
  methods.leave = function () {
    var wasOpen = this.isOpen;
    this.isOpen = false;
    return wasOpen && this.send("return", []);
  };
  methods.close = function () {
    if (this.leave()) $checkResult(this.result);
  };
  // Closes it on account of `error`, which wins over any other.
  methods.abort = function (error) {
    try {
      this.leave();
    } catch (ignored) {
      return error;
    }
    return error;
  };
}

function $openCursor(iterable, method) {
  if (typeof method !== "function") throw new TypeError(typeof iterable + " is not iterable");
  if (!$Cursor.prototype.abort) $cursorMethods();
  return new $Cursor(Function.prototype.call.call(method, iterable));
}

function $iterate(iterable) {
  return $openCursor(iterable, iterable[Symbol.iterator]);
}

function $asyncIteratorKey() {
  return Symbol.asyncIterator || Symbol.for("Symbol.asyncIterator");
}

// Falls back on a synchronous iterator, whose values it waits for.
function $iterateAsync(iterable) {
  var method = iterable[$asyncIteratorKey()];
  if (method !== undefined && method !== null) return $openCursor(iterable, method);
  var cursor = $iterate(iterable);
  function relay(name) {
    return function (sent) {
      var args = arguments;
      return new ($natives().Promise)(function (resolve, reject) {
        cursor.isOpen = true;
        if (!cursor.send(name, args)) {
          if (name === "return") return resolve({ value: sent, done: true });
          cursor.close();
          throw new TypeError("The iterator does not provide a 'throw' method");
        }
        var result = $checkResult(cursor.result),
          done = !!result.done;
        $when(
          result.value,
          function (value) {
            resolve({ value: value, done: done });
          },
          function (error) {
            cursor.isOpen = !done && name !== "return";
            reject(cursor.abort(error));
          },
        );
      });
    };
  }
  return new $Cursor({ next: relay("next"), throw: relay("throw"), return: relay("return") });
}

// The keys of a `for`-`in`, leaving out those that are deleted on the way.
function $keys(object) {
  var keys = [],
    index = 0;
  for (var key in object) keys[keys.length] = key;
  return {
    step: function () {
      while (index < keys.length) {
        if ((this.value = keys[index++]) in Object(object)) return true;
      }
      return false;
    },
  };
}

function $define(object, key, value, isWritable) {
  return Object.defineProperty(object, key, { value: value, writable: isWritable, configurable: true });
}

// Gives a function that makes generator objects, which inherit from `parent`. Each has a `run(method, value)` of its own.
function $generatorClass(parent, tag, onWrongReceiver) {
  var prototype = Object.create(parent),
    key = Symbol(tag);
  ["next", "return", "throw"].forEach(function (name) {
    $define(
      prototype,
      name,
      function (value) {
        if (Object(this) === this && Object.prototype.hasOwnProperty.call(this, key)) return this[key](name, value);
        return onWrongReceiver(new TypeError(name + " method called on incompatible receiver"));
      },
      true,
    );
  });
  if (Symbol.toStringTag) $define(prototype, Symbol.toStringTag, tag, false);
  return function (maker, self, run) {
    var own = maker && maker.prototype;
    var isConstructing = own && Object(self) === self && Object.getPrototypeOf(self) === own && !(key in self);
    if (isConstructing) throw new TypeError(maker.name + " is not a constructor");
    if (Object(own) !== own) own = prototype;
    else if (Object.setPrototypeOf && own.constructor === maker && Object.getPrototypeOf(own) === Object.prototype) {
      delete Object.setPrototypeOf(own, prototype).constructor;
    }
    return $define(Object.create(own), key, run, false);
  };
}

function $iterableBy(key) {
  return $define(
    {},
    key,
    function () {
      return this;
    },
    true,
  );
}

// What the body of an asynchronous generator asks of its driver, other than to hand a value out.
function $Request(value, cursor) {
  this.value = value;
  this.cursor = cursor;
}

function $await(value) {
  return new $Request(value, null);
}

function $delegate(iterable) {
  return new $Request(undefined, $iterateAsync(iterable));
}

function $asyncIteratorPrototype() {
  try {
    // Only syntax leads to the host's own, and this file must not hold that syntax.
    var sample = Function(["return as", "ync function", "* () {}"].join(""))();
    return Object.getPrototypeOf(Object.getPrototypeOf(sample.prototype));
  } catch (ignored) {
    return $iterableBy($asyncIteratorKey());
  }
}

// Serves a queue of calls from a generator that gives requests and values.
function $asyncGenerator(maker, self, args, body) {
  var generator = body.apply(self, args),
    queue = [],
    head = 0,
    inner = null;
  var hasStarted = false,
    isDone = false,
    isBusy = false;

  function next(value) {
    resume("next", value);
  }
  function fail(error) {
    resume("throw", error);
  }
  function leave(value) {
    resume("return", value);
  }

  function resume(method, sent) {
    var result;
    inner = null;
    try {
      result = generator[method](sent);
    } catch (error) {
      isDone = true;
      return answer("reject", error);
    }
    var given = result.value;
    isDone = result.done;
    if (isDone) answer("resolve", { value: given, done: true });
    else if (!(given instanceof $Request)) $when(given, handOut, fail);
    else if ((inner = given.cursor)) forward("next");
    else $when(given.value, next, fail);
  }

  function forward(method, sent) {
    var cursor = inner,
      isSent;
    try {
      isSent = cursor.send(method, [sent]);
      if (!isSent && method === "throw" && !cursor.send("return", [])) return noThrowMethod({});
    } catch (error) {
      return fail(error);
    }
    if (!isSent) return method === "throw" ? $when(cursor.result, noThrowMethod, fail) : $when(sent, leave, fail);
    $when(
      cursor.result,
      function (result) {
        var done, value;
        try {
          done = $checkResult(result).done;
          value = result.value;
        } catch (error) {
          return fail(error);
        }
        (!done ? handOut : method === "return" ? leave : next)(value);
      },
      fail,
    );
  }

  function noThrowMethod() {
    fail(new TypeError("The iterator does not provide a 'throw' method"));
  }
  function handOut(value) {
    answer("resolve", { value: value, done: false });
  }
  function deliver(method, sent) {
    (inner ? forward : resume)(method, sent);
  }

  function settle(how, outcome) {
    var call = queue[head];
    queue[head++] = null;
    if (head === queue.length) head = queue.length = 0;
    call[how](outcome);
  }

  function answer(how, outcome) {
    settle(how, outcome);
    serve();
  }

  function onReturnValue(value) {
    if (isDone) answer("resolve", { value: value, done: true });
    else deliver("return", value);
  }

  function onReturnError(error) {
    if (isDone) answer("reject", error);
    else deliver("throw", error);
  }

  function serve() {
    for (isBusy = true; head < queue.length;) {
      var call = queue[head];
      if (!hasStarted && call.method !== "next") isDone = true;
      hasStarted = true;
      if (call.method === "return") return $when(call.value, onReturnValue, onReturnError);
      if (!isDone) return deliver(call.method, call.value);
      if (call.method === "throw") settle("reject", call.value);
      else settle("resolve", { value: undefined, done: true });
    }
    isBusy = false;
  }

  $asyncGenerator.create =
    $asyncGenerator.create ||
    $generatorClass($asyncIteratorPrototype(), "AsyncGenerator", function (error) {
      return new ($natives().Promise)(function (resolve, reject) {
        reject(error);
      });
    });
  return $asyncGenerator.create(maker, self, function (method, value) {
    var call = { method: method, value: value, resolve: null, reject: null };
    var promise = new ($natives().Promise)(function (resolve, reject) {
      call.resolve = resolve;
      call.reject = reject;
    });
    queue[queue.length] = call;
    if (!isBusy) serve();
    return promise;
  });
}

// The saved context of a state machine. Its step function returns either this, from one of the methods, or its result.
// Each entry of `tries` holds the states at which a `try`, its `catch` and its `finally` start (0 for none), and its end.
function $Context(self, step, tries) {
  this.self = self;
  this.step = step;
  this.tries = tries || [];
  this.state = this.target = 0;
  this.action = "";
  this.sent = this.value = this.inner = undefined;
  this.pending = tries && [];
  this.isRunning = this.isDone = false;
}

function $contextMethods() {
  var methods = $Context.prototype;
  methods.order = function (action, target, value) {
    this.action = action;
    this.target = target;
    this.value = value;
    return this;
  };
  methods.suspend = function (target, value) {
    return this.order("suspend", target, value);
  };
  methods.delegate = function (target, iterable) {
    return this.order("delegate", target, $iterate(iterable));
  };
  methods.jump = function (target) {
    return this.order("jump", target);
  };
  // Goes on with whatever the `finally` of this entry interrupted.
  methods.endFinally = function (entry) {
    var saved = this.pending[entry];
    return this.order(saved.action, saved.target, saved.value);
  };
  // Moves to the `catch` or `finally` that must run before the action, if there is one.
  methods.intercept = function () {
    for (var i = this.tries.length - 1; i >= 0; i--) {
      var entry = this.tries[i];
      if (this.state < entry[0] || this.state >= entry[3]) continue;
      if (this.action === "jump" && this.target >= entry[0] && this.target < entry[3]) break;
      if (this.action === "throw" && this.state < entry[1]) {
        this.sent = this.value;
        this.state = entry[1];
        return true;
      }
      if (this.state < entry[2]) {
        this.pending[i] = { action: this.action, target: this.target, value: this.value };
        this.state = entry[2];
        return true;
      }
    }
    return false;
  };
  // Passes the action to the inner iterator. Gives its result if that is to be handed out.
  methods.forward = function () {
    var inner = this.inner;
    this.inner = undefined;
    if (!inner.send(this.action, [this.value])) {
      if (this.action === "return") return undefined;
      inner.isOpen = true;
      inner.close();
      throw new TypeError("The iterator does not provide a 'throw' method");
    }
    var result = $checkResult(inner.result);
    if (result.done) return void this.order(this.action === "return" ? "return" : "next", 0, result.value);
    this.inner = inner;
    return result;
  };
  // Gives an iterator result, or undefined if there is more to do. It gives null to throw `value`.
  methods.advance = function () {
    if (this.inner) return this.forward();
    if (this.action === "next") this.sent = this.value;
    else if (!this.intercept()) {
      this.isDone = this.action !== "jump";
      if (this.isDone) return this.action === "throw" ? null : { value: this.value, done: true };
      this.state = this.target;
    }
    var outcome = this.step.call(this.self, this);
    if (outcome !== this) return void this.order("return", 0, outcome);
    if (this.action !== "suspend" && this.action !== "delegate") return undefined;
    this.state = this.target;
    if (this.action === "suspend") return { value: this.value, done: false };
    this.inner = this.value;
    return void this.order("next", 0, undefined);
  };
  methods.run = function (method, value) {
    if (this.isRunning) throw new TypeError("Generator is already running");
    if (this.isDone && method === "next") return { value: undefined, done: true };
    if (this.isDone) this.state = -1;
    this.order(method, 0, value).isRunning = true;
    var result;
    while (result === undefined) {
      try {
        result = this.advance();
      } catch (error) {
        this.order("throw", 0, error);
      }
    }
    this.isRunning = false;
    if (result === null) throw this.value;
    this.sent = this.value = undefined;
    return result;
  };
}

function $iteratorPrototype() {
  var parent = [].keys && Object.getPrototypeOf(Object.getPrototypeOf([].keys()));
  return parent && parent[Symbol.iterator] ? parent : $iterableBy(Symbol.iterator);
}

// Makes a generator object from a state machine.
function $generator(maker, self, step, tries) {
  if (!$generator.create) {
    $contextMethods();
    $generator.create = $generatorClass($iteratorPrototype(), "Generator", function (error) {
      throw error;
    });
  }
  var context = new $Context(self, step, tries);
  return $generator.create(maker, self, function (method, value) {
    return context.run(method, value);
  });
}

// The resources of a block. `next` disposes of them until it must wait for `awaited`, and at the end throws any error.
function $resources() {
  var stack = [],
    errors = [],
    needsWait = false,
    hasWaited = false;
  function methodOf(value, name) {
    var method = value[Symbol[name] || Symbol.for("Symbol." + name)];
    if (method === undefined || method === null) return null;
    if (typeof method !== "function") throw new TypeError("Symbol." + name + " is not a function");
    return method;
  }
  function suppress(error, suppressed) {
    var message = "An error was suppressed during disposal";
    if (typeof SuppressedError === "function") return new SuppressedError(error, suppressed, message);
    return $define(
      $define($define(new Error(message), "name", "SuppressedError", true), "error", error, true),
      "suppressed",
      suppressed,
      true,
    );
  }
  function dispose(entry) {
    var call = Function.prototype.call;
    if (!entry.isFallback) return call.call(entry.method, entry.value);
    return new ($natives().Promise)(function (resolve) {
      resolve(void call.call(entry.method, entry.value));
    });
  }
  return {
    add: function (value, isAsync) {
      var entry = { value: value, isAsync: isAsync, method: null, isFallback: false };
      if (value !== undefined && value !== null) {
        if (Object(value) !== value) throw new TypeError("An object is expected with `using` declarations");
        entry.method = isAsync && methodOf(value, "asyncDispose");
        entry.isFallback = isAsync && !entry.method;
        entry.method = entry.method || methodOf(value, "dispose");
        if (!entry.method) throw new TypeError("The object is not disposable");
      }
      if (entry.method || isAsync) stack[stack.length] = entry;
      return value;
    },
    fail: function (error) {
      errors[0] = errors.length ? suppress(error, errors[0]) : error;
    },
    next: function () {
      for (;;) {
        var entry = stack[stack.length - 1];
        this.awaited = undefined;
        if (needsWait && !hasWaited && !(entry && entry.isAsync)) return !(needsWait = false);
        if (!entry && errors.length) throw errors[0];
        if (!entry) return false;
        stack.length--;
        needsWait = needsWait || !entry.method;
        try {
          if (entry.method) this.awaited = dispose(entry);
          if (entry.method && entry.isAsync) return (hasWaited = true);
        } catch (error) {
          this.fail(error);
        }
      }
    },
  };
}

// Something to read and assign as `.value`, in place of what cannot be written where it is needed.
function $reference(get, set) {
  return Object.defineProperty({}, "value", { get: get, set: set });
}

// A method that was looked up before a suspension, with its receiver.
function $bind(method, receiver) {
  if (method === undefined || method === null) return method;
  return function () {
    return Function.prototype.apply.call(method, receiver, arguments);
  };
}

// Converts a computed key once, at the time that the original did.
function $key(value) {
  if (Object(value) !== value) return value;
  var holder = Object.create(null);
  holder[value] = true;
  return Object.keys(holder).concat(Object.getOwnPropertySymbols ? Object.getOwnPropertySymbols(holder) : [])[0];
}

function $destructurable(value) {
  if (value === undefined || value === null)
    throw new TypeError("Cannot destructure '" + value + "' as it is " + value + ".");
  return value;
}

// The own enumerable properties of `source`, but for those with the keys in `taken`.
function $rest(source, taken) {
  var object = Object(source),
    copy = {};
  var keys = Object.getOwnPropertyNames(object).concat(
    Object.getOwnPropertySymbols ? Object.getOwnPropertySymbols(object) : [],
  );
  keys.forEach(function (key) {
    var isTaken = taken.some(function (other) {
      return key === (typeof other === "symbol" ? other : String(other));
    });
    if (isTaken || !Object.prototype.propertyIsEnumerable.call(object, key)) return;
    Object.defineProperty(copy, key, { value: object[key], writable: true, enumerable: true, configurable: true });
  });
  return copy;
}

// A `let`, `const` or class that became a `var` holds this function until it is initialized.
function $initialized(value, name) {
  if (value === $initialized) throw new ReferenceError("Cannot access '" + name + "' before initialization");
  return value;
}

function $assignConstant() {
  throw new TypeError("Assignment to constant variable.");
}
