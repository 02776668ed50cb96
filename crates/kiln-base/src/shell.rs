//! Words for a POSIX shell.

/// Appends `word` so that a shell reads it back as that one word.
pub fn quote_into(output: &mut Vec<u8>, word: &[u8]) {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_+-./".contains(byte);
    if !word.is_empty() && word.iter().all(is_plain) {
        return output.extend_from_slice(word);
    }
    output.push(b'\'');
    for &byte in word {
        match byte {
            b'\'' => output.extend_from_slice(br"'\''"),
            _ => output.push(byte),
        }
    }
    output.push(b'\'');
}

/// A command line that gives a program exactly these words.
pub fn command_line<T: AsRef<[u8]>>(words: impl IntoIterator<Item = T>) -> Vec<u8> {
    let mut line = Vec::new();
    for word in words {
        if !line.is_empty() {
            line.push(b' ');
        }
        quote_into(&mut line, word.as_ref());
    }
    line
}
