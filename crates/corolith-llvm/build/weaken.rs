//! Lets the bridge load into an LLVM that lacks some of its C++ symbols, far enough to say so.
//!
//! The loader can put off a call until it is made, but it binds at once each symbol whose address is taken: data,
//! vtables and the functions in them. It fails if one is missing, unless the import is weak.

use std::collections::BTreeSet;
use std::error::Error;
use std::fs;
use std::path::PathBuf;

use object::read::elf::ElfFile64;
use object::{
    Endianness, FileKind, Object, ObjectSection, ObjectSymbol, RelocationKind, RelocationTarget, elf,
};

type File<'a> = ElfFile64<'a, Endianness>;

/// Makes those imports from LLVM weak, and returns their names. Only 64-bit ELF files are changed.
pub fn imports_bound_at_load(objects: &[PathBuf]) -> Result<BTreeSet<String>, Box<dyn Error>> {
    let mut contents = Vec::new();
    for path in objects {
        let bytes = fs::read(path)?;
        if FileKind::parse(&*bytes) == Ok(FileKind::Elf64) {
            contents.push((path, bytes));
        }
    }
    let mut names = BTreeSet::new();
    for (_, bytes) in &contents {
        names.extend(addresses_taken(&File::parse(bytes)?)?);
    }
    // In every file, since one strong reference would make the import strong.
    for (path, bytes) in &contents {
        let mut edited = bytes.clone();
        for symbol in File::parse(bytes)?.symbols() {
            if symbol.is_undefined() && names.contains(symbol.name()?) {
                let entry = symbol.elf_symbol();
                let offset = (&raw const entry.st_info).addr() - bytes.as_ptr().addr();
                edited[offset] = elf::STB_WEAK << 4 | entry.st_type();
            }
        }
        fs::write(path, edited)?;
    }
    Ok(names)
}

/// The imports from LLVM's namespace that `file` does more with than call.
fn addresses_taken(file: &File) -> object::Result<Vec<String>> {
    let mut names = Vec::new();
    for (_, relocation) in file.sections().flat_map(|section| section.relocations()) {
        let RelocationTarget::Symbol(index) = relocation.target() else { continue };
        let symbol = file.symbol_by_index(index)?;
        let is_call = relocation.kind() == RelocationKind::PltRelative;
        if symbol.is_undefined() && !is_call && symbol.name()?.contains("4llvm") {
            names.push(symbol.name()?.to_owned());
        }
    }
    Ok(names)
}
