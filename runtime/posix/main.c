/* The main of a program that has no driver of its own: `program ARGUMENTS RESULTS`. */
#include "support.h"

int main(int argc, char **argv) {
  if (argc != 3) systolab_refuse("run this program with `systolab run DIR`, or compile it with your own --driver");
  systolab_call_entry(argv[1], argv[2]);
  return 0;
}
