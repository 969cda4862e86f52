/** Returns a binding: a table of C functions. It is a parameter of every embedded script. */
declare function native(name: string): any;
