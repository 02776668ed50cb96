//! Going through the members of an archive.

use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;

use kiln_base::Str;
use tar::EntryType;

use crate::{Entry, Kind, Owner, compression};

type Visitor<'a> = &'a mut dyn FnMut(&Entry, &mut dyn Read) -> io::Result<()>;

/// Gives `visit` each member and its content. The format is found from the content.
pub fn read(archive: &Path, visit: Visitor) -> io::Result<()> {
    let mut input = BufReader::with_capacity(1 << 16, fs_err::File::open(archive)?);
    let result = match input.fill_buf()? {
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => read_zip(input, visit),
        _ => compression::decompressed(input).and_then(|input| read_tar(input, visit)),
    };
    result.map_err(|error| io::Error::new(error.kind(), format!("in the archive {}: {error}", archive.display())))
}

fn read_tar(input: impl Read, visit: Visitor) -> io::Result<()> {
    let mut archive = tar::Archive::new(input);
    for member in archive.entries()? {
        let mut member = member?;
        let name = Str::from(&*member.path_bytes());
        let (header, target) = (member.header(), Str::from(&*member.link_name_bytes().unwrap_or_default()));
        let kind = match header.entry_type() {
            EntryType::Directory => Kind::Directory,
            EntryType::Symlink => Kind::Symlink(target),
            EntryType::Link => Kind::HardLink(target),
            EntryType::XGlobalHeader => continue,
            EntryType::Char | EntryType::Block | EntryType::Fifo => {
                return Err(io::Error::other(format!("{name} is a device or a pipe, which kiln does not unpack")));
            }
            _ if name.ends_with(b"/") => Kind::Directory,
            _ => Kind::File,
        };
        let text = |name: Option<&[u8]>| String::from_utf8_lossy(name.unwrap_or_default()).into_owned();
        let (user_id, group_id) = (header.uid().unwrap_or(0), header.gid().unwrap_or(0));
        let owner =
            Owner { user_id, group_id, user: text(header.username_bytes()), group: text(header.groupname_bytes()) };
        let (mode, modified) = (header.mode()? & 0o7777, header.mtime().unwrap_or(0));
        visit(&Entry { name, kind, mode, size: member.size(), modified, owner }, &mut member)?;
    }
    // A compressed stream's checksum comes after the last member.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map(drop)
}

fn read_zip(input: impl Read + Seek, visit: Visitor) -> io::Result<()> {
    let mut archive = zip::ZipArchive::new(input)?;
    for index in 0..archive.len() {
        let mut member = archive.by_index(index)?;
        let kind = if member.is_symlink() {
            Kind::Symlink(io::read_to_string((&mut member).take(4096))?.into())
        } else if member.is_dir() {
            Kind::Directory
        } else {
            Kind::File
        };
        let exact = member.extra_data_fields().find_map(|field| match field {
            zip::ExtraField::ExtendedTimestamp(times) => times.mod_time().map(u64::from),
            _ => None,
        });
        let modified =
            exact.or_else(|| kiln_os::clock::parse(member.last_modified()?.to_string().as_bytes())).unwrap_or(0);
        let mode = member.unix_mode().map(|mode| mode & 0o7777).filter(|mode| *mode != 0);
        let mode = mode.unwrap_or(if member.is_dir() { 0o777 } else { 0o666 });
        let name = str::from_utf8(member.name_raw()).unwrap_or(member.name()).into();
        visit(&Entry { name, kind, mode, size: member.size(), modified, owner: Owner::default() }, &mut member)?;
    }
    Ok(())
}
