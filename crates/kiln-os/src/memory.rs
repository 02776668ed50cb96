//! How much memory is free, and an account of it that nested builds share.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::path::Path;

use crate::environment;

/// The bytes that programs could still use without swapping or passing the limit of any enclosing cgroup.
pub fn available() -> Option<u64> {
    available_under(Path::new("/"))
}

fn available_under(root: &Path) -> Option<u64> {
    let machine = field(&root.join("proc/meminfo"), "MemAvailable:").map(|kilobytes| kilobytes * 1024);
    let membership = std::fs::read_to_string(root.join("proc/self/cgroup")).unwrap_or_default();
    let cgroups = membership.lines().filter_map(|line| match line.split_once(':')?.1.split_once(":/")? {
        ("", group) => Some(("", group, ["memory.max", "memory.current", "inactive_file ", "active_file "])),
        ("memory", group) => Some((
            "memory",
            group,
            ["memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file ", "total_active_file "],
        )),
        _ => None,
    });
    let room = cgroups.flat_map(|(mount, group, [limit, usage, inactive, active])| {
        Path::new(group).ancestors().filter_map(move |group| {
            let file = |name| root.join("sys/fs/cgroup").join(mount).join(group).join(name);
            let limit = field(&file(limit), "").filter(|&limit| limit < 1 << 60)?;
            let page_cache: u64 = [inactive, active].iter().filter_map(|name| field(&file("memory.stat"), name)).sum();
            Some(limit.saturating_sub(field(&file(usage), "")?.saturating_sub(page_cache)))
        })
    });
    room.chain(machine).min()
}

/// The number on the first line of the file that starts with `label`.
fn field(file: &Path, label: &str) -> Option<u64> {
    let text = std::fs::read_to_string(file).ok()?;
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}

/// The mean number of runnable processes over the last minute.
pub fn load_average() -> Option<f64> {
    std::fs::read_to_string("/proc/loadavg").ok()?.split(' ').next()?.parse().ok()
}

/// Stops the kernel from backing this process, and its children, with 2 MB pages.
///
/// The allocator asks for them, and touches one for each size of object. In a short run, clearing them costs more
/// time than they save, and triples the memory: 67 MB against 24 MB when generating LLVM's GN build.
#[expect(unsafe_code)]
pub fn use_small_pages() {
    // SAFETY: this only sets a flag of the process. A kernel that lacks it answers with an error.
    unsafe { libc::prctl(libc::PR_SET_THP_DISABLE, 1_u64, 0_u64, 0_u64, 0_u64) };
}

const ACCOUNT: &str = "KILN_MEMORY_ACCOUNT";

/// A number of bytes from which this process and its descendants reserve what their jobs will need.
pub struct Account {
    balance: File,
    is_own: bool,
}

impl Account {
    /// The account of an ancestor, if one has opened one.
    pub fn join() -> Option<Account> {
        let name = environment::get(ACCOUNT)?;
        // The owner may be gone, and its process id given to another.
        std::fs::read_link(name.as_path()).ok().filter(|target| target.to_string_lossy().contains(ACCOUNT))?;
        Some(Account { balance: File::options().read(true).write(true).open(name.as_path()).ok()?, is_own: false })
    }

    /// Opens an account, and names it in this process's environment until it is dropped.
    pub fn open(bytes: u64) -> io::Result<Account> {
        let balance = File::from(rustix::fs::memfd_create(ACCOUNT, rustix::fs::MemfdFlags::CLOEXEC)?);
        balance.write_all_at(&i64::try_from(bytes).unwrap_or(i64::MAX).to_ne_bytes(), 0)?;
        let name = format!("/proc/{}/fd/{}", std::process::id(), balance.as_raw_fd());
        environment::set(ACCOUNT.as_bytes(), Some(name.as_bytes()))?;
        Ok(Account { balance, is_own: true })
    }

    pub fn is_own(&self) -> bool {
        self.is_own
    }

    /// Takes `bytes` if they are there, or in any case if `overdraw`. Says whether it did.
    pub fn reserve(&self, bytes: u64, overdraw: bool) -> bool {
        self.update(|balance| Some(balance.saturating_sub_unsigned(bytes)).filter(|&left| overdraw || left >= 0))
    }

    pub fn release(&self, bytes: u64) {
        self.update(|balance| Some(balance.saturating_add_unsigned(bytes)));
    }

    fn update(&self, change: impl FnOnce(i64) -> Option<i64>) -> bool {
        let mut bytes = [0; 8];
        let before = self.balance.lock().and_then(|()| self.balance.read_exact_at(&mut bytes, 0));
        let after = before.ok().and_then(|()| change(i64::from_ne_bytes(bytes)));
        let is_done = after.is_some_and(|after| self.balance.write_all_at(&after.to_ne_bytes(), 0).is_ok());
        _ = self.balance.unlock();
        is_done
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        if self.is_own {
            _ = environment::set(ACCOUNT.as_bytes(), None);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_enclosing_cgroup_counts_and_its_page_cache_is_free() {
        let root = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| crate::atomic::write(&root.path().join(name), text.as_bytes()).unwrap();
        write("proc/meminfo", "MemTotal: 90 kB\nMemAvailable:  8 kB\n");
        assert_eq!(available_under(root.path()), Some(8192));
        write("proc/self/cgroup", "0::/outer/inner\n");
        write("sys/fs/cgroup/outer/inner/memory.max", "max\n");
        write("sys/fs/cgroup/outer/memory.max", "5000\n");
        write("sys/fs/cgroup/outer/memory.current", "3000\n");
        write("sys/fs/cgroup/outer/memory.stat", "anon 2300\ninactive_file 500\nactive_file 200\n");
        assert_eq!(available_under(root.path()), Some(2700));
    }
}
