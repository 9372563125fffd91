/* What Rust's MSVC target takes from Microsoft's C runtime, and MinGW's lacks. */

int _fltused;

/* A panic's type descriptor points here. Nothing is called through it. */
const void *type_info_vftable __asm__("\"??_7type_info@@6B@\"");
