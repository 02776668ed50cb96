//! The ways in which a stream is compressed.

use std::io::{self, BufRead, Read, Write};

use lzma_rust2::{LzmaOptions, LzmaReader, LzmaWriter, XzOptions, XzReader, XzWriter};
use ruzstd::decoding::{FrameDecoder, StreamingDecoder};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    None,
    Gzip,
    Bzip2,
    Lzma,
    Xz,
    Zstd,
}

impl Compression {
    /// By a name in any case, such as `GZip` or `lzma2`.
    pub fn named(name: &[u8]) -> Option<Compression> {
        Some(match &name.to_ascii_lowercase()[..] {
            b"none" | b"store" => Compression::None,
            b"gzip" | b"deflate" => Compression::Gzip,
            b"bzip2" => Compression::Bzip2,
            b"lzma" => Compression::Lzma,
            b"xz" | b"lzma2" => Compression::Xz,
            b"zstd" => Compression::Zstd,
            _ => return None,
        })
    }

    /// Compresses what `fill` writes. Level 0 is each method's default.
    pub(crate) fn write(
        self,
        level: u32,
        mut output: impl Write,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let level = if level == 0 { 6 } else { level.min(9) };
        macro_rules! through {
            ($encoder:expr) => {{
                let mut encoder = $encoder;
                fill(&mut encoder)?;
                encoder.finish()?;
            }};
        }
        match self {
            Compression::None => fill(&mut output)?,
            Compression::Gzip => through!(flate2::write::GzEncoder::new(&mut output, flate2::Compression::new(level))),
            Compression::Bzip2 => through!(bzip2::write::BzEncoder::new(&mut output, bzip2::Compression::new(level))),
            Compression::Lzma => {
                through!(LzmaWriter::new_use_header(&mut output, &LzmaOptions::with_preset(level), None)?)
            }
            Compression::Xz => through!(XzWriter::new(&mut output, XzOptions::with_preset(level))?),
            Compression::Zstd => through!(ZstdWriter { output: &mut output, pending: Vec::new() }),
        }
        output.flush()
    }
}

/// The content of a stream, whose first bytes say how it is compressed.
pub(crate) fn decompressed<'a>(mut input: impl BufRead + 'a) -> io::Result<Box<dyn Read + 'a>> {
    Ok(match input.fill_buf()? {
        [0x1F, 0x8B, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => Box::new(bzip2::bufread::MultiBzDecoder::new(input)),
        [0xFD, b'7', b'z', b'X', b'Z', 0, ..] => Box::new(XzReader::new(input, true)),
        [0x5D, 0, 0, ..] => Box::new(LzmaReader::new_mem_limit(input, u32::MAX, None)?),
        [0x28, 0xB5, 0x2F, 0xFD, ..] => Box::new(ZstdReader::new(input)?),
        [b'7', b'z', 0xBC, 0xAF, ..] => return Err(io::Error::other("kiln does not support the 7zip format")),
        _ => Box::new(input),
    })
}

/// Writes one frame for each few megabytes, since the encoder cannot be fed piecemeal.
struct ZstdWriter<W> {
    output: W,
    pending: Vec<u8>,
}

impl<W: Write> ZstdWriter<W> {
    fn finish(&mut self) -> io::Result<()> {
        let frame = ruzstd::encoding::compress_to_vec(&self.pending[..], ruzstd::encoding::CompressionLevel::Fastest);
        self.pending.clear();
        self.output.write_all(&frame)
    }
}

impl<W: Write> Write for ZstdWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.pending.len() >= 8 << 20 {
            self.finish()?;
        }
        self.pending.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Reads one frame after another.
struct ZstdReader<R: Read>(Option<StreamingDecoder<R, FrameDecoder>>);

impl<R: BufRead> ZstdReader<R> {
    fn new(mut input: R) -> io::Result<Self> {
        let frame = if input.fill_buf()?.is_empty() { None } else { Some(StreamingDecoder::new(input)) };
        Ok(ZstdReader(frame.transpose().map_err(io::Error::other)?))
    }
}

impl<R: BufRead> Read for ZstdReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(frame) = self.0.as_mut().filter(|_| !buffer.is_empty()) {
            match frame.read(buffer)? {
                0 => *self = self.0.take().map_or(Ok(ZstdReader(None)), |ended| ZstdReader::new(ended.into_inner()))?,
                count => return Ok(count),
            }
        }
        Ok(0)
    }
}
