/* A private temporary folder, for the socket and for a link to the libraries. Its path suits both
 * a socket's address and LD_PRELOAD. */
#ifndef RUN_FOLDER_H
#define RUN_FOLDER_H

/* The characters at which the loader would split or expand a path in LD_PRELOAD. */
#define LOADER_SPECIALS " :$"

void folder_create(void);

/* The path of an entry with a name of up to 15 bytes, from malloc(). */
char *folder_entry(const char *name);

/* Also happens at exit(). */
void folder_remove(void);

#endif
