//! The logins in a `.netrc` file.

/// `user:password` from the first entry for `host`, or else from the default entry.
pub fn login(netrc: &str, host: &str) -> Option<String> {
    let mut words = netrc.lines().filter(|line| !line.trim_start().starts_with('#')).flat_map(str::split_whitespace);
    let (mut is_wanted, mut user, mut password) = (false, "", "");
    while let Some(word) = words.next() {
        match word {
            "machine" | "default" if is_wanted => break,
            "machine" => (is_wanted, user, password) = (words.next()?.eq_ignore_ascii_case(host), "", ""),
            "default" => (is_wanted, user, password) = (true, "", ""),
            "login" => user = words.next()?,
            "password" => password = words.next()?,
            _ => {}
        }
    }
    is_wanted.then(|| format!("{user}:{password}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_host_gets_only_its_own_login() {
        let netrc = "machine a login u password p\nmachine b\n login v";
        assert_eq!(super::login(netrc, "a").as_deref(), Some("u:p"));
        assert_eq!(super::login(netrc, "b").as_deref(), Some("v:"));
        assert_eq!(super::login(netrc, "c"), None);
    }
}
