//! Calendar time, in this system's time zone.

/// One field of `strftime(3)`, such as `b'Y'`, for a number of seconds since 1970. Empty for a time out of range.
#[expect(unsafe_code)]
pub fn field(seconds: u64, field: u8, is_utc: bool) -> Vec<u8> {
    unsafe extern "C" {
        fn tzset();
    }
    let (time, format, mut text) = (seconds as libc::time_t, [b'%', field, 0], [0_u8; 64]);
    // SAFETY: `tm` is plain data, for which zeros are valid. Each pointer leads to a local of the size that the call
    // expects, and `format` ends in a NUL.
    let length = unsafe {
        let mut calendar = std::mem::zeroed();
        tzset();
        let convert = if is_utc { libc::gmtime_r } else { libc::localtime_r };
        if convert(&time, &mut calendar).is_null() {
            return Vec::new();
        }
        libc::strftime(text.as_mut_ptr().cast(), text.len(), format.as_ptr().cast(), &calendar)
    };
    text[..length].to_vec()
}
