//! Facts about this machine.

use kiln_base::{ByteSlice, Str};

/// What `uname` prints.
pub struct Names {
    pub system: Str,
    pub host: Str,
    pub release: Str,
    pub version: Str,
    pub machine: Str,
}

pub fn names() -> Names {
    let names = rustix::system::uname();
    let [system, host, release, version, machine] =
        [names.sysname(), names.nodename(), names.release(), names.version(), names.machine()]
            .map(|it| it.to_bytes().into());
    Names { system, host, release, version, machine }
}

/// The `key: value` lines of one of the kernel's tables.
pub struct Table(Vec<u8>);

impl Table {
    pub fn processors() -> Table {
        Table(std::fs::read("/proc/cpuinfo").unwrap_or_default())
    }

    /// Its amounts are in KiB.
    pub fn memory() -> Table {
        Table(std::fs::read("/proc/meminfo").unwrap_or_default())
    }

    pub fn all<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a [u8]> {
        let rows = self.0.lines().filter_map(|line| line.split_once_str(":"));
        rows.filter(move |(name, _)| name.trim_ascii() == key.as_bytes()).map(|(_, value)| value.trim_ascii())
    }

    /// Empty when the key is missing.
    pub fn first(&self, key: &str) -> Str {
        self.all(key).next().unwrap_or_default().into()
    }
}

/// The name with a domain that `/etc/hosts` gives this machine, or else its plain name.
pub fn qualified_name() -> Str {
    let (host, table) = (names().host, std::fs::read("/etc/hosts").unwrap_or_default());
    let is_qualified = |name: &&[u8]| name.strip_prefix(&host[..]).is_some_and(|domain| domain.starts_with(b"."));
    table.split(u8::is_ascii_whitespace).find(is_qualified).map_or(host.clone(), Str::from)
}
