//! The dynamic section of an ELF file: what it needs, where it looks, and how to change the latter in place.

use kiln_base::Str;
use object::read::elf::{Dyn, FileHeader, SectionHeader};
use object::{Endianness, elf, pod};

/// Bytes to write, and where.
pub(super) type Edit = (u64, Vec<u8>);

#[derive(Default)]
pub(super) struct Dynamic {
    pub(super) machine: u16,
    pub(super) needed: Vec<Str>,
    pub(super) search_paths: Vec<SearchPath>,
    /// Rewrites the table without the search paths.
    table_without_paths: Edit,
}

/// An `RPATH` or `RUNPATH` entry.
pub(super) struct SearchPath {
    pub(super) is_runpath: bool,
    pub(super) value: Str,
    offset: u64,
    /// The text and the zeros after it.
    room: usize,
}

impl Dynamic {
    /// `None` for what is no sound ELF file. A static program has an empty section.
    pub(super) fn read(data: &[u8]) -> Option<Dynamic> {
        read_as::<elf::FileHeader64<Endianness>>(data).or_else(|| read_as::<elf::FileHeader32<Endianness>>(data))
    }

    pub(super) fn search_path(&self, is_runpath: bool) -> Option<&Str> {
        self.search_paths.iter().find(|entry| entry.is_runpath == is_runpath).map(|entry| &entry.value)
    }

    pub(super) fn removal(&self) -> Vec<Edit> {
        let blanks = self.search_paths.iter().filter_map(|entry| entry.replacement(b""));
        blanks.chain([self.table_without_paths.clone()]).collect()
    }
}

impl SearchPath {
    /// `None` when the new value does not fit.
    pub(super) fn replacement(&self, value: &[u8]) -> Option<Edit> {
        let mut bytes = value.to_vec();
        bytes.resize(self.room, 0);
        (value.len() < self.room).then_some((self.offset, bytes))
    }
}

fn read_as<Header: FileHeader<Endian = Endianness>>(data: &[u8]) -> Option<Dynamic> {
    let header = Header::parse(data).ok()?;
    let endian = header.endian().ok()?;
    let mut dynamic = Dynamic { machine: header.e_machine(endian), ..Dynamic::default() };
    let sections = header.sections(endian, data).ok()?;
    let Some(section) = sections.iter().find(|it| it.sh_type(endian) == elf::SHT_DYNAMIC) else { return Some(dynamic) };
    let (entries, link) = section.dynamic(endian, data).ok()??;
    let string_section = sections.section(link).ok()?;
    let strings = string_section.data(endian, data).ok()?;
    let mut table = Vec::new();
    for entry in entries {
        let (tag, value): (_, u64) = (entry.tag32(endian), entry.d_val(endian).into());
        let text = || {
            let rest = strings.get(usize::try_from(value).ok()?..)?;
            Some(rest.split_at(rest.iter().position(|byte| *byte == 0)?))
        };
        if let Some(elf::DT_RPATH | elf::DT_RUNPATH) = tag {
            let (text, after) = text()?;
            dynamic.search_paths.push(SearchPath {
                is_runpath: tag == Some(elf::DT_RUNPATH),
                value: text.into(),
                offset: string_section.sh_offset(endian).into() + value,
                room: text.len() + after.iter().take_while(|byte| **byte == 0).count(),
            });
            continue;
        }
        table.extend_from_slice(pod::bytes_of(entry));
        if tag == Some(elf::DT_NEEDED) {
            dynamic.needed.push(text()?.0.into());
        } else if tag == Some(elf::DT_MIPS_RLD_MAP_REL) && dynamic.machine == elf::EM_MIPS {
            // This value counts from the entry's own address, which moves up.
            let (size, end) = (size_of_val(entry), table.len());
            let moved = value.wrapping_add((dynamic.search_paths.len() * size) as u64).to_le_bytes();
            table[end - size / 2..].copy_from_slice(&moved[..size / 2]);
            if header.is_big_endian() {
                table[end - size / 2..].reverse();
            }
        }
    }
    table.resize(size_of_val(entries), 0);
    dynamic.table_without_paths = (section.sh_offset(endian).into(), table);
    Some(dynamic)
}
