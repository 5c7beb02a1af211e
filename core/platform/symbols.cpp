#include "core/platform/symbols.h"

#include "core/base/error.h"

#include <cxxabi.h>
#include <elf.h>

#include <cstdlib>
#include <memory>

namespace tensorstep {
namespace {

ByteSpan slice(ByteSpan file, uint64_t offset, uint64_t size)
{
    require(offset <= file.size() && size <= file.size() - offset, "it is truncated or damaged");
    return file.subspan(offset, size);
}

template <class T>
T entryAt(ByteSpan file, uint64_t table, uint64_t index)
{
    return loadUnaligned<T>(slice(file, table + index * sizeof(T), sizeof(T)).data());
}

Symbol symbolNamed(ByteSpan names, uint64_t offset)
{
    const std::string_view rest = asText(names).substr(std::min<uint64_t>(offset, names.size()));
    const std::string name(rest.substr(0, rest.find('\0')));
    const std::unique_ptr<char, void (*)(void*)> readable(
        name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr) : nullptr, std::free);
    return {name, readable ? readable.get() : name};
}

} // namespace

std::string Symbol::unqualifiedName() const
{
    const std::string qualified = qualifiedName();
    return qualified.substr(qualified.rfind(':') + 1);
}

SymbolTable readSymbols(ByteSpan file)
{
    require(file.size() >= sizeof(Elf64_Ehdr) && asText(file).starts_with(ELFMAG) && file[EI_CLASS] == ELFCLASS64,
            "it is not a 64-bit shared library");
    const auto header = entryAt<Elf64_Ehdr>(file, 0, 0);
    SymbolTable table;
    for (uint64_t index = 0; index < header.e_shnum; ++index) {
        const auto section = entryAt<Elf64_Shdr>(file, header.e_shoff, index);
        if (section.sh_type != SHT_DYNSYM) {
            continue;
        }
        const auto nameSection = entryAt<Elf64_Shdr>(file, header.e_shoff, section.sh_link);
        const ByteSpan names = slice(file, nameSection.sh_offset, nameSection.sh_size);
        for (uint64_t number = 1; number < section.sh_size / sizeof(Elf64_Sym); ++number) {
            const auto symbol = entryAt<Elf64_Sym>(file, section.sh_offset, number);
            if (symbol.st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) != STB_WEAK) {
                table.undefined.push_back(symbolNamed(names, symbol.st_name));
            } else if (symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) {
                table.exportedFunctions.push_back(symbolNamed(names, symbol.st_name));
            }
        }
    }
    return table;
}

} // namespace tensorstep
