//! The hash algorithms that scripts name, and the UUIDs made from them.

use std::io::{self, Read};

use kiln_base::{ByteSlice, Str, cat};
use sha2::digest::DynDigest;

use crate::text::hex;

pub struct Hasher(Box<dyn DynDigest>);

impl Hasher {
    /// The algorithm with a name such as `SHA3_256`.
    pub fn named(name: &[u8]) -> Option<Hasher> {
        Some(Hasher(match name {
            b"MD5" => Box::<md5::Md5>::default(),
            b"SHA1" => Box::<sha1::Sha1>::default(),
            b"SHA224" => Box::<sha2::Sha224>::default(),
            b"SHA256" => Box::<sha2::Sha256>::default(),
            b"SHA384" => Box::<sha2::Sha384>::default(),
            b"SHA512" => Box::<sha2::Sha512>::default(),
            b"SHA3_224" => Box::<sha3::Sha3_224>::default(),
            b"SHA3_256" => Box::<sha3::Sha3_256>::default(),
            b"SHA3_384" => Box::<sha3::Sha3_384>::default(),
            b"SHA3_512" => Box::<sha3::Sha3_512>::default(),
            _ => return None,
        }))
    }

    /// The hash of `data`, in lower-case hexadecimal.
    pub fn of(&mut self, data: &[u8]) -> Str {
        self.0.update(data);
        hex(&self.0.finalize_reset())
    }

    /// Like [`Hasher::of`], for all that `reader` gives.
    pub fn of_reader(&mut self, mut reader: impl Read) -> io::Result<Str> {
        let mut buffer = vec![0; 1 << 16];
        loop {
            match reader.read(&mut buffer).inspect_err(|_| self.0.reset())? {
                0 => return Ok(self.of(b"")),
                count => self.0.update(&buffer[..count]),
            }
        }
    }
}

/// The MD5 hash of `data`, in lower-case hexadecimal.
pub fn md5(data: &[u8]) -> Str {
    Hasher(Box::<md5::Md5>::default()).of(data)
}

/// The name-based UUID of RFC 4122, in lower case. `algorithm` is `MD5` or `SHA1`.
pub fn uuid(namespace: &[u8], name: &[u8], algorithm: &[u8]) -> Result<Str, String> {
    let is_shaped = namespace.split_str("-").map(<[u8]>::len).eq([8, 4, 4, 4, 12]);
    let digits = namespace.replace("-", "");
    let number = str::from_utf8(&digits).ok().and_then(|digits| u128::from_str_radix(digits, 16).ok());
    let Some(namespace) = number.filter(|_| is_shaped && digits[0] != b'+') else {
        return Err(format!("The namespace \"{}\" is not a UUID.", namespace.as_bstr()));
    };
    let (version, mut hasher) = match (algorithm, Hasher::named(algorithm)) {
        (b"MD5", Some(hasher)) => (3, hasher.0),
        (b"SHA1", Some(hasher)) => (5, hasher.0),
        _ => return Err(format!("The type of a UUID is MD5 or SHA1, not \"{}\".", algorithm.as_bstr())),
    };
    hasher.update(&cat!(namespace.to_be_bytes(), name));
    let mut bytes = hasher.finalize();
    bytes[6] = bytes[6] & 0x0F | version << 4;
    bytes[8] = bytes[8] & 0x3F | 0x80;
    Ok(kiln_base::join([0..4, 4..6, 6..8, 8..10, 10..16].map(|group| hex(&bytes[group])), "-"))
}
