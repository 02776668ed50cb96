//! Forks of small C programs, compared with normal starts of the same.

use std::ffi::OsString;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};

use kiln_fork::{Child, Group, Servers, Spawn};

struct Program {
    directory: tempfile::TempDir,
    servers: Servers,
    environment: Vec<(OsString, OsString)>,
}

const HEADERS: [&str; 7] = ["dlfcn", "fcntl", "pthread", "signal", "stdio", "stdlib", "unistd"];

impl Program {
    fn new(source: &str, flags: &[&str]) -> Program {
        let program = Program::empty();
        program.compile("tool", source, flags);
        program
    }

    fn empty() -> Program {
        let environment = vec![("A".into(), "1".into()), ("Z".into(), "2".into())];
        Program { directory: tempfile::tempdir().unwrap(), servers: Servers::with_varying("Z"), environment }
    }

    fn compile(&self, output: &str, source: &str, flags: &[&str]) {
        std::fs::write(self.directory.path().join("source.c"), source).unwrap();
        let mut gcc = Command::new("gcc");
        gcc.args(HEADERS.map(|name| format!("-include{name}.h"))).args(["-w", "source.c", "-o", output]).args(flags);
        assert!(gcc.current_dir(&self.directory).status().unwrap().success());
    }

    /// Returns what `action` does with the command, and the pipe that the command writes to.
    fn with<T>(&self, arguments: &[&str], action: impl FnOnce(&Spawn) -> T) -> (T, io::PipeReader) {
        let ((reader, writer), input) = (io::pipe().unwrap(), std::fs::File::open("/dev/null").unwrap());
        let spawn = Spawn {
            program: &self.directory.path().join("tool"),
            arguments: &["name"].iter().chain(arguments).map(OsString::from).collect::<Vec<_>>(),
            environment: &self.environment,
            directory: self.directory.path(),
            streams: [input.as_fd(), writer.as_fd(), writer.as_fd()],
            group: Group::New,
        };
        (action(&spawn), reader)
    }

    fn serve(&self) -> io::Result<()> {
        self.with(&[], |spawn| self.servers.serve(spawn)).0
    }

    /// Runs the command both ways, checks that they agree, and returns whether it was forked, with the result.
    fn run(&self, arguments: &[&str]) -> (bool, (String, ExitStatus)) {
        let served = self.with(arguments, |spawn| self.servers.spawn(spawn).unwrap());
        let (was_forked, result) = (served.0.was_forked(), finish(served));
        assert_eq!(result, finish(self.with(arguments, |spawn| spawn.start().unwrap())));
        (was_forked, result)
    }

    fn forked_output(&self, arguments: &[&str]) -> String {
        let (was_forked, (output, _)) = self.run(arguments);
        assert!(was_forked);
        output
    }
}

fn finish((child, mut reader): (Child, io::PipeReader)) -> (String, ExitStatus) {
    let mut output = String::new();
    reader.read_to_string(&mut output).unwrap();
    (output, child.wait().unwrap())
}

#[test]
fn a_fork_sees_what_a_normal_start_sees() {
    let source = r#"
        int runs;
        int main(int count, char **arguments, char **environment) {
            printf("%d %d %s %d %d\n", ++runs, count, getcwd(0, 0), getppid(), getpgrp() == getpid());
            while (*arguments) printf("[%s]", *arguments++);
            while (*environment) puts(*environment++);
            for (int fd = 0; fd < 64; fd++) printf("%d ", fcntl(fd, F_GETFD));
            sigset_t blocked; struct sigaction action;
            sigprocmask(0, 0, &blocked);
            for (int s = 1; s < 32; s++) sigaction(s, 0, &action), printf("%p %d ", action.sa_handler, sigismember(&blocked, s));
            fflush(stdout);
            return system("cat /proc/$PPID/cmdline; grep -E '^(Umask|Threads|Tracer)' /proc/$PPID/status") + count;
        }"#;
    let mut program = Program::new(source, &[]);
    program.serve().unwrap();
    assert!(program.forked_output(&["a b", "", "c"]).contains("[name][a b][][c]A=1\nZ=2\n"));
    program.environment[1].1 = "varied".into();
    assert!(program.forked_output(&[]).contains("Z=varied\n"));
    assert!(program.forked_output(&[]).starts_with("1 1 "));
    assert!(!program.run(&[&"long".repeat(20_000)]).0);
}

#[test]
fn a_fork_can_signal_itself_and_use_threads() {
    let source = "void *end(void *main) { pthread_kill((pthread_t)main, SIGUSR1); pause(); }
        int main() { pthread_t t; pthread_create(&t, 0, end, (void *)pthread_self()); pthread_join(t, 0); }";
    let program = Program::new(source, &["-pthread"]);
    program.serve().unwrap();
    let (was_forked, (_, status)) = program.run(&[]);
    assert_eq!((was_forked, status.signal()), (true, Some(libc::SIGUSR1)));
}

#[test]
fn programs_whose_start_could_differ_are_refused_without_effect() {
    let constructors = [
        "n = getpid();",
        "n = *getenv(\"Z\");",
        "getcwd(0, 0);",
        "n = isatty(1);",
        "n = getchar();",
        "n = access(\"relative\", F_OK);",
        "n = arguments[1] && *arguments[1];",
        "kept.count = count, kept.arguments = arguments;",
        "n = open(\"/etc/passwd\", O_RDONLY);",
        "close(open(\"/proc/self/cmdline\", O_RDONLY));",
        "pthread_t t; pthread_create(&t, 0, (void *)pause, 0);",
        "close(creat(EFFECT, 0666));",
    ];
    for body in constructors {
        let source = format!(
            "int n; struct {{ long count; char **arguments; }} kept;
            __attribute__((constructor)) void early(int count, char **arguments) {{ {body} }}
            int main() {{ return 0; }}"
        );
        let program = Program::empty();
        let effect = program.directory.path().join("effect");
        program.compile("tool", &source, &["-pthread", &format!("-DEFFECT={effect:?}")]);
        assert!(program.serve().is_err(), "served despite {body}");
        assert!(!effect.exists());
    }
    assert!(Program::new("int main() { puts(\"static\"); }", &["-static"]).serve().is_err());
    assert!(Program::new("int main() {}", &["-fsanitize=address"]).serve().is_err());
}

#[test]
fn a_change_to_the_program_its_libraries_or_its_environment_is_noticed() {
    let mut program = Program::empty();
    let library = |program: &Program, path: &str, number: u8| {
        program.compile(path, &format!("int number() {{ return {number}; }}"), &["-shared", "-fPIC"]);
    };
    let tool = |program: &Program, word: &str| {
        let source = format!(
            "char *a; __attribute__((constructor)) void early() {{ a = getenv(\"A\"); }}
            int main() {{ printf(\"{word} %d %s\", number(), a); }}"
        );
        program.compile("tool", &source, &["-L.", "-lnumber", "-Wl,-rpath,$ORIGIN/first:$ORIGIN"]);
    };
    let expect = |program: &Program, output: &str| {
        assert_eq!(program.run(&[]), (false, (output.to_owned(), ExitStatus::default())));
        program.serve().unwrap();
        assert_eq!(program.forked_output(&[]), output);
    };
    library(&program, "libnumber.so", 1);
    tool(&program, "old");
    expect(&program, "old 1 1");
    tool(&program, "new");
    expect(&program, "new 1 1");
    library(&program, "libnumber.so", 2);
    expect(&program, "new 2 1");
    std::fs::create_dir(program.directory.path().join("first")).unwrap();
    library(&program, "first/libnumber.so", 3);
    expect(&program, "new 3 1");
    program.environment[0].1 = "other".into();
    expect(&program, "new 3 other");
}

#[test]
fn a_program_in_steady_use_comes_to_be_served() {
    let program = Program::new("int main() { puts(\"hello\"); }", &[]);
    assert!(!program.run(&[]).0);
    assert!((0..10_000).any(|_| program.run(&[]).0));
}
