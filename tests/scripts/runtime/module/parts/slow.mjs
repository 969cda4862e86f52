console.log("slow starts");
await new Promise((resolve) => setTimeout(resolve));
console.log("slow ends");
