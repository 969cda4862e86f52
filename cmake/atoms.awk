# Writes the C file that defines the static atoms: each name that the sources pass to ATOM, the empty string and the
# 256 one-character strings. Their hashes are computed at start-up.
function define(symbol, text, count, flags) {
    printf "String %s = {{STRING_SHAPE, KIND_STRING, AGE_OLD, %s}, %d, 0, {\"%s\"}, {0}};\n",
        symbol, flags, count, text
    all = all "    &" symbol ",\n"
    total++
}

{
    rest = $0
    while (match(rest, /(^|[^A-Za-z0-9_])ATOM\([A-Za-z_$][A-Za-z0-9_$]* ?\)/)) {
        name = substr(rest, RSTART, RLENGTH - 1)
        gsub(/.*\(| /, "", name)
        if (length(name) > 1 && !(name in seen)) names[seen[name] = ++name_count] = name
        rest = substr(rest, RSTART + RLENGTH)
    }
}

END {
    print "#include \"runtime/object/string.h\"\n"
    define("empty_atom", "", 0, "STRING_ATOM")
    for (i = 0; i < 256; i++) {
        character = i > 0 && i < 128 ? sprintf("%c", i) : ""
        symbol = character ~ /^[A-Za-z_$]$/ ? "atom_" character : "character_atom_" i
        define(symbol, sprintf("\\%03o", i), 1, character ~ /^[0-9]$/ ? "STRING_ATOM | STRING_INDEX" : "STRING_ATOM")
        characters = characters "    &" symbol ",\n"
    }
    for (n = 1; n <= name_count; n++) {
        define("atom_" names[n], names[n], length(names[n]), "STRING_ATOM")
    }
    print "\nconst String *const character_atoms[256] = {\n" characters "};\n"
    print "String *const static_atoms[] = {\n" all "    NULL,\n};"
}
