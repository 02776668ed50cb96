//! Making archives.

use std::io::{self, BufWriter, Seek, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use kiln_base::{ByteSlice, Str, cat, path};
use kiln_os::clock;
use zip::write::FullFileOptions;

use crate::{Compression, Entry, Kind};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Pax,
    GnuTar,
    Zip,
    /// One file, only compressed.
    Raw,
}

impl Format {
    pub fn named(name: &[u8]) -> io::Result<Format> {
        Ok(match name {
            b"pax" | b"paxr" => Format::Pax,
            b"gnutar" => Format::GnuTar,
            b"zip" => Format::Zip,
            b"raw" => Format::Raw,
            other => return Err(io::Error::other(format!("kiln does not support the format \"{}\"", other.as_bstr()))),
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Owner {
    pub user_id: u64,
    pub group_id: u64,
    pub user: String,
    pub group: String,
}

/// How to make an archive.
#[derive(Default)]
pub struct Creation {
    pub format: Format,
    /// `None` for the format's default.
    pub compression: Option<Compression>,
    /// Zero for the method's default.
    pub level: u32,
    /// The time of every member, in seconds since 1970, in place of its own.
    pub modified: Option<u64>,
    /// The owner of every member, in place of its own.
    pub owner: Option<Owner>,
}

impl Creation {
    /// Archives `paths`, which are named from `directory`, and all that lies under them. `admit` sees each member's
    /// name and may leave it out.
    pub fn create(
        &self,
        archive: &Path,
        directory: &[u8],
        paths: &[Str],
        admit: &mut dyn FnMut(&Str) -> bool,
    ) -> io::Result<()> {
        let own = archive.metadata().ok().map(|old| (old.dev(), old.ino()));
        let mut members = Vec::new();
        for name in paths {
            let name =
                if path::is_absolute(name) { path::relative(directory, &path::normalize(name)) } else { name.clone() };
            self.collect(directory, if name.is_empty() { ".".into() } else { name }, own, admit, &mut members)?;
        }
        let compression = self.compression.unwrap_or(Compression::None);
        kiln_os::atomic::write_with(archive, 0o666, |file| match (self.format, &members[..]) {
            (Format::Zip, _) => self.write_zip(BufWriter::new(file), &members),
            (Format::Raw, [(Entry { kind: Kind::File, .. }, source)]) => {
                compression
                    .write(self.level, BufWriter::new(file), |output| io::copy(&mut open(source)?, output).map(drop))
            }
            (Format::Raw, _) => Err(io::Error::other("the raw format holds exactly one file")),
            _ => compression.write(self.level, BufWriter::new(file), |output| self.write_tar(output, &members)),
        })
    }

    /// `own` identifies an older copy of the archive, which must not go into the new one.
    fn collect(
        &self,
        directory: &[u8],
        name: Str,
        own: Option<(u64, u64)>,
        admit: &mut dyn FnMut(&Str) -> bool,
        members: &mut Vec<(Entry, Str)>,
    ) -> io::Result<()> {
        let source = path::join(directory, &name);
        let metadata = fs_err::symlink_metadata(source.as_path())?;
        if own == Some((metadata.dev(), metadata.ino())) || (name != "." && !admit(&name)) {
            return Ok(());
        }
        let (kind, size) = match metadata.file_type() {
            kind if kind.is_dir() => (Kind::Directory, 0),
            kind if kind.is_file() => (Kind::File, metadata.len()),
            kind if kind.is_symlink() => (Kind::Symlink(fs_err::read_link(source.as_path())?.into()), 0),
            _ => return Err(io::Error::other(format!("{source} is not a file, directory or symlink"))),
        };
        let real_owner = Owner { user_id: metadata.uid().into(), group_id: metadata.gid().into(), ..Owner::default() };
        let (owner, mode) = (self.owner.clone().unwrap_or(real_owner), metadata.mode() & 0o7777);
        let modified = self.modified.unwrap_or(metadata.mtime().max(0) as u64);
        let name = if metadata.is_dir() && !name.ends_with(b"/") { cat!(name, "/") } else { name };
        let prefix = if name == "./" { Str::EMPTY } else { name.clone() };
        if !prefix.is_empty() {
            members.push((Entry { name, kind, mode, size, modified, owner }, source.clone()));
        }
        if metadata.is_dir() {
            let children = fs_err::read_dir(source.as_path())?.map(|child| Ok(Str::from(child?.file_name())));
            let mut children = children.collect::<io::Result<Vec<_>>>()?;
            children.sort();
            children.iter().try_for_each(|child| self.collect(directory, cat!(prefix, child), own, admit, members))?;
        }
        Ok(())
    }

    fn write_tar(&self, output: &mut dyn Write, members: &[(Entry, Str)]) -> io::Result<()> {
        let mut builder = tar::Builder::new(output);
        for (entry, source) in members {
            let mut header =
                if self.format == Format::GnuTar { tar::Header::new_gnu() } else { tar::Header::new_ustar() };
            header.set_mode(entry.mode);
            header.set_size(entry.size);
            header.set_mtime(entry.modified);
            header.set_uid(entry.owner.user_id);
            header.set_gid(entry.owner.group_id);
            header.set_username(&entry.owner.user)?;
            header.set_groupname(&entry.owner.group)?;
            let (kind, content): (_, Box<dyn io::Read>) = match entry.kind {
                Kind::File => (tar::EntryType::Regular, Box::new(io::Read::take(open(source)?, entry.size))),
                Kind::Directory => (tar::EntryType::Directory, Box::new(io::empty())),
                Kind::Symlink(_) | Kind::HardLink(_) => (tar::EntryType::Symlink, Box::new(io::empty())),
            };
            header.set_entry_type(kind);
            let slot = &mut header.as_old_mut().name;
            match &entry.kind {
                Kind::Symlink(target) => builder.append_link(&mut header, entry.name.as_path(), target.as_path())?,
                // The library would drop a leading "./", on which Debian's tools depend.
                _ if entry.name.len() <= slot.len() => {
                    slot[..entry.name.len()].copy_from_slice(&entry.name);
                    header.set_cksum();
                    builder.append(&header, content)?;
                }
                _ => builder.append_data(&mut header, entry.name.as_path(), content)?,
            }
        }
        builder.finish()
    }

    fn write_zip(&self, output: impl Write + Seek, members: &[(Entry, Str)]) -> io::Result<()> {
        let (method, level) = match self.compression {
            Some(Compression::None) => (zip::CompressionMethod::Stored, 0),
            None | Some(Compression::Gzip) => (zip::CompressionMethod::Deflated, self.level),
            Some(other) => return Err(io::Error::other(format!("kiln does not support {other:?} in a zip archive"))),
        };
        let mut writer = zip::ZipWriter::new(output);
        for (entry, source) in members {
            let part = |field| Str::from(clock::field(entry.modified, field, false)).parse::<u16>().unwrap_or(0);
            let [month, day, hour, minute, second] = b"mdHMS".map(|field| part(field) as u8);
            let time = zip::DateTime::from_date_and_time(part(b'Y'), month, day, hour, minute, second);
            let mut options = FullFileOptions::default()
                .compression_method(method)
                .compression_level((level > 0).then_some(level.into()))
                .unix_permissions(entry.mode)
                .large_file(entry.size >= u64::from(u32::MAX / 2))
                .last_modified_time(time.unwrap_or_default());
            options.add_extra_data(EXTENDED_TIMESTAMP, cat!([1], (entry.modified as u32).to_le_bytes()), false)?;
            let text = |name: &Str| {
                String::from_utf8(name.to_vec()).map_err(|_| io::Error::other(format!("{name} is not UTF-8")))
            };
            match &entry.kind {
                Kind::Directory => writer.add_directory(text(&entry.name)?, options)?,
                Kind::Symlink(to) | Kind::HardLink(to) => writer.add_symlink(text(&entry.name)?, text(to)?, options)?,
                Kind::File => {
                    writer.start_file(text(&entry.name)?, options)?;
                    io::copy(&mut open(source)?, &mut writer)?;
                }
            }
        }
        writer.finish()?.flush()
    }
}

/// The zip field that holds a time exactly, whatever the time zone.
const EXTENDED_TIMESTAMP: u16 = 0x5455;

fn open(source: &Str) -> io::Result<fs_err::File> {
    fs_err::File::open(source.as_path())
}
