#include <cstddef>
#include <span>

#include "cli/program.hpp"

int main(int argc, char** argv) {
  splitkey::cli::Program program;
  add_load_command(program);
  add_write_commands(program);
  add_key_commands(program);
  return program.run(std::span(argv, static_cast<std::size_t>(argc)).subspan(1));
}
