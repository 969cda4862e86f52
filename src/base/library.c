#include "base/library.h"

#include "base/descriptors.h"

#include <dlfcn.h>
#include <pthread.h>

static bool resolve_symbols(Library *library) {
    void *handle = dlopen(library->file, RTLD_LAZY | RTLD_LOCAL);
    if (!handle) return false;
    char *member = (char *)(library + 1);
    for (const char *name = library->symbols; *name; name += strlen(name) + 1, member += sizeof(void *)) {
        void *address = dlsym(handle, name);
        if (!address) {
            dlclose(handle);
            return false;
        }
        memcpy(member, &address, sizeof address);
    }
    return true;
}

static void try_load(void *data) {
    Library *library = data;
    library->loaded = resolve_symbols(library);
    if (!library->loaded) library->error = library->if_missing;
}

bool library_load(Library *library) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!library->loaded && !call_with_free_descriptors(try_load, library)) library->error = library->if_starved;
    bool loaded = library->loaded;
    pthread_mutex_unlock(&lock);
    return loaded;
}
