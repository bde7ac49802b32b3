// Debian's libtiff links JBIG-KIT, whose GPL would extend to a wheel that held it. A wheel gets
// this in its place: what libtiff imports, with a decoder that refuses every file. Pixloom never
// writes JBIG. The arguments are not read, so they are not declared.

#include <stddef.h>

int jbg_dec_in(void) { return 1; }
const char* jbg_strerror(void) { return "Pixloom's wheel has no JBIG decoder"; }

int jbg_newlen(void) { return 0; }
void* jbg_dec_getimage(void) { return NULL; }
unsigned long jbg_dec_getsize(void) { return 0; }
void jbg_dec_init(void) {}
void jbg_dec_free(void) {}
void jbg_enc_init(void) {}
void jbg_enc_out(void) {}
void jbg_enc_free(void) {}
