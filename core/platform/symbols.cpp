#include "core/platform/symbols.h"

#include "core/base/error.h"

#include <cxxabi.h>
#include <elf.h>

#include <cstdlib>
#include <memory>
#include <sstream>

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

std::string nameAt(ByteSpan names, uint64_t offset)
{
    const std::string_view rest = asText(names).substr(std::min<uint64_t>(offset, names.size()));
    return std::string(rest.substr(0, rest.find('\0')));
}

Symbol symbolOf(const Elf64_Sym& entry, ByteSpan names)
{
    const std::string name = nameAt(names, entry.st_name);
    const std::unique_ptr<char, void (*)(void*)> readable(
        name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr) : nullptr, std::free);
    return {name, readable ? readable.get() : name, ELF64_ST_BIND(entry.st_info) == STB_WEAK};
}

void addSymbols(SymbolTable& table, ByteSpan entries, ByteSpan names)
{
    for (uint64_t number = 1; number < entries.size() / sizeof(Elf64_Sym); ++number) {
        const auto entry = entryAt<Elf64_Sym>(entries, 0, number);
        if (entry.st_shndx == SHN_UNDEF && ELF64_ST_BIND(entry.st_info) != STB_WEAK) {
            table.undefined.push_back(symbolOf(entry, names));
        } else if (entry.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(entry.st_info) == STT_FUNC) {
            table.exportedFunctions.push_back(symbolOf(entry, names));
        }
    }
}

std::string runPathIn(ByteSpan entries, ByteSpan names)
{
    for (uint64_t number = 0; number < entries.size() / sizeof(Elf64_Dyn); ++number) {
        const auto entry = entryAt<Elf64_Dyn>(entries, 0, number);
        if (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH) {
            return nameAt(names, entry.d_un.d_val);
        }
    }
    return {};
}

} // namespace

std::string Symbol::unqualifiedName() const
{
    const std::string qualified = qualifiedName();
    return qualified.substr(qualified.rfind(':') + 1);
}

std::vector<Path> SymbolTable::foldersRelativeTo(const Path& origin) const
{
    std::vector<Path> folders;
    std::istringstream list(runPath);
    for (std::string folder; std::getline(list, folder, ':');) {
        for (const std::string_view variable : {"$ORIGIN", "${ORIGIN}"}) {
            if (folder.starts_with(variable)) {
                folders.emplace_back(origin.string() + folder.substr(variable.size()));
            }
        }
    }
    return folders;
}

SymbolTable readSymbols(ByteSpan file)
{
    require(file.size() >= sizeof(Elf64_Ehdr) && asText(file).starts_with(ELFMAG) && file[EI_CLASS] == ELFCLASS64,
            "it is not a 64-bit shared library");
    const auto header = entryAt<Elf64_Ehdr>(file, 0, 0);
    SymbolTable table;
    for (uint64_t index = 0; index < header.e_shnum; ++index) {
        const auto section = entryAt<Elf64_Shdr>(file, header.e_shoff, index);
        if (section.sh_type != SHT_DYNSYM && section.sh_type != SHT_DYNAMIC) {
            continue;
        }
        const auto nameSection = entryAt<Elf64_Shdr>(file, header.e_shoff, section.sh_link);
        const ByteSpan names = slice(file, nameSection.sh_offset, nameSection.sh_size);
        const ByteSpan entries = slice(file, section.sh_offset, section.sh_size);
        if (section.sh_type == SHT_DYNSYM) {
            addSymbols(table, entries, names);
        } else {
            table.runPath = runPathIn(entries, names);
        }
    }
    return table;
}

} // namespace tensorstep
