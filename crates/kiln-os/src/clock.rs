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

/// Seconds since 1970 for `@seconds`, or for a date such as `2024-02-29 12:30:00 UTC`. The time and zone may be left out.
#[expect(unsafe_code)]
pub fn parse(text: &[u8]) -> Option<u64> {
    if let Some(seconds) = text.strip_prefix(b"@") {
        return str::from_utf8(seconds).ok()?.parse().ok();
    }
    let bare = [&b"UTC"[..], b"GMT"].into_iter().find_map(|zone| text.strip_suffix(zone));
    let text = std::ffi::CString::new(bare.map_or(text.to_vec(), |bare| [bare, b"+0000"].concat())).ok()?;
    let layouts = ["%F %T", "%FT%T", "%F %R", "%F", "%Y/%m/%d %T", "%Y/%m/%d", "%a, %d %b %Y %T", "%b %d, %Y"];
    layouts.into_iter().flat_map(|layout| [(layout, ""), (layout, " %z")]).find_map(|(layout, zone)| {
        let layout = format!("{layout}{zone}\0");
        // SAFETY: `tm` is plain data, for which zeros are valid. Both strings end in a NUL, and `end` points into one.
        let seconds = unsafe {
            let mut calendar = libc::tm { tm_isdst: -1, ..std::mem::zeroed() };
            let end = libc::strptime(text.as_ptr(), layout.as_ptr().cast(), &mut calendar);
            let offset = end.as_ref().filter(|end| **end == 0).and(Some(calendar.tm_gmtoff))?;
            if zone.is_empty() { libc::mktime(&mut calendar) } else { libc::timegm(&mut calendar) - offset }
        };
        seconds.try_into().ok()
    })
}
