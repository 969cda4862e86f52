// </script><script>document.title = "broken"</script>
async function greet(text) {
  await null;
  console.log(text);
}
greet('</script><img src=x onerror="document.title = `broken`"><!--');
