async function retry(load) {
  try {
    return await load();
  } catch (error) {
    return await load(error);
  }
}
