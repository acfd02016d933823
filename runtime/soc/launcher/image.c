/* Loads the firmware's ELF file, and keeps its symbols for messages. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "launcher.h"

static const uint8_t *file;
static size_t file_bytes;
static const Elf32_Sym *symbols, *symbols_end;
static const char *names;
static size_t name_bytes;

static const void *part(size_t offset, size_t bytes) {
  if (offset > file_bytes || bytes > file_bytes - offset) systolab_refuse("soc: the firmware's file is damaged");
  return file + offset;
}

static const char *name_of(const Elf32_Sym *symbol) { return symbol->st_name < name_bytes ? names + symbol->st_name : ""; }

static void load_segment(const Elf32_Phdr *segment) {
  uint8_t *memory = soc_bytes(segment->p_paddr, segment->p_memsz);
  if (!memory || segment->p_filesz > segment->p_memsz)
    systolab_refuse("soc: the firmware does not fit in %u MiB of main memory", (unsigned)(soc_shared()->memory_bytes >> 20));
  memcpy(memory, part(segment->p_offset, segment->p_filesz), segment->p_filesz); /* The rest is zero already. */
  soc_store(segment->p_paddr, segment->p_memsz);
}

static void find_symbols(const Elf32_Ehdr *header) {
  const Elf32_Shdr *sections = part(header->e_shoff, header->e_shnum * sizeof *sections);
  for (const Elf32_Shdr *table = sections; table != sections + header->e_shnum; table++) {
    if (table->sh_type != SHT_SYMTAB || table->sh_link >= header->e_shnum) continue;
    symbols = part(table->sh_offset, table->sh_size);
    symbols_end = symbols + table->sh_size / sizeof *symbols;
    name_bytes = sections[table->sh_link].sh_size;
    names = part(sections[table->sh_link].sh_offset, name_bytes);
  }
}

void soc_load_image(const char *path) {
  struct stat status;
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0 || fstat(descriptor, &status) != 0) systolab_refuse("%s: cannot read it: %s", path, strerror(errno));
  file_bytes = (size_t)status.st_size;
  file = mmap(NULL, file_bytes, PROT_READ, MAP_PRIVATE, descriptor, 0);
  const Elf32_Ehdr *header = file == MAP_FAILED ? NULL : part(0, sizeof *header);
  if (!header || memcmp(header->e_ident, ELFMAG "\1\1", SELFMAG + 2) != 0 || header->e_machine != EM_RISCV)
    systolab_refuse("%s: this is no executable for a 32-bit RISC-V core", path);

  const Elf32_Phdr *segments = part(header->e_phoff, header->e_phnum * sizeof *segments);
  for (int i = 0; i < header->e_phnum; i++)
    if (segments[i].p_type == PT_LOAD) load_segment(&segments[i]);
  find_symbols(header);
  for (const Elf32_Sym *symbol = symbols; symbol != symbols_end; symbol++)
    if (strcmp(name_of(symbol), "systolab_entry") == 0) soc_shared()->entry = symbol->st_value;
}

const char *soc_function_at(uint32_t address) {
  for (const Elf32_Sym *symbol = symbols; symbol != symbols_end; symbol++)
    if (ELF32_ST_TYPE(symbol->st_info) == STT_FUNC && address - symbol->st_value < symbol->st_size) return name_of(symbol);
  return NULL;
}
