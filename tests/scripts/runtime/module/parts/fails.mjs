await 0;
throw new Error("once");
