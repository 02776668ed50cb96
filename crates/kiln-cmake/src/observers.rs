//! Watching commands run: `--trace`, `--profiling-output` and `--time-report`.

use std::cell::RefCell;
use std::io::{BufWriter, Write};
use std::time::{Duration, Instant, SystemTime};

use kiln_base::{ByteSlice, HashMap, Str, cat, join};
use kiln_cmake_base::truth;
use kiln_cmake_lang::{Call, Interpreter, Observer, Result, bail};
use serde_json::json;

const ROWS_IN_REPORT: usize = 10;

/// What the command line asked to see.
#[derive(Clone, Default)]
pub(crate) struct Observing {
    traces: bool,
    expands: bool,
    is_json: bool,
    traced_files: Vec<Str>,
    trace_file: Option<Str>,
    profile_file: Option<Str>,
    reports_time: bool,
}

impl Observing {
    pub(crate) fn take_flag(&mut self, flag: &[u8]) {
        self.reports_time |= flag == b"--time-report";
        self.traces |= flag.starts_with(b"--trace");
        self.expands |= flag == b"--trace-expand";
    }

    pub(crate) fn take_value(&mut self, flag: &[u8], value: Str) -> Result {
        self.take_flag(flag);
        match (flag, &*value) {
            (b"--trace-format", b"human" | b"json-v1") => self.is_json = value == "json-v1",
            (b"--trace-source", _) => self.traced_files.push(value),
            (b"--trace-redirect", _) => self.trace_file = Some(value),
            (b"--profiling-output", _) => self.profile_file = Some(value),
            (b"--profiling-format", b"google-trace") => {}
            _ => bail!("\"{value}\" is not a format that {} knows.", flag.as_bstr()),
        }
        Ok(())
    }

    pub(crate) fn observer(&self) -> Result<Option<Box<dyn Observer>>> {
        if !self.traces && !self.reports_time && self.profile_file.is_none() {
            return Ok(None);
        }
        let create = |file: &Str| fs_err::File::create(file.as_path()).map(BufWriter::new);
        let mut trace: Box<dyn Write> = match &self.trace_file {
            Some(file) => Box::new(create(file)?),
            None => Box::new(std::io::stderr()),
        };
        if self.is_json {
            writeln!(trace, "{}", json!({"version": {"major": 1, "minor": 2}}))?;
        }
        let mut profile = self.profile_file.as_ref().map(create).transpose()?;
        profile.as_mut().map(|profile| profile.write_all(b"[")).transpose()?;
        let (options, started) = (self.clone(), Instant::now());
        Ok(Some(Box::new(Watcher {
            options,
            trace,
            profile,
            separator: "",
            started,
            running: Vec::new(),
            totals: Default::default(),
        })))
    }
}

/// `cmake_language(TRACE)`. It has no effect while the command line is having the run watched.
pub(crate) fn switch_trace(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    // For each `ON` that is open, whether it expands, or `None` if it had no effect.
    thread_local!(static OPEN: RefCell<Vec<Option<bool>>> = RefCell::default());
    OPEN.with_borrow_mut(|open| {
        let is_ours = open.first().map_or(interp.observer.is_none(), Option::is_some);
        match arguments {
            [on] if truth::is_on(on) => open.push(is_ours.then_some(false)),
            [on, expand] if truth::is_on(on) && *expand == "EXPAND" => open.push(is_ours.then_some(true)),
            [off] if truth::is_off(off) && open.pop().is_some() => {}
            _ => bail!("TRACE takes ON, ON EXPAND, or an OFF that matches an earlier ON."),
        }
        if is_ours {
            let (traces, expands) = (!open.is_empty(), open.last() == Some(&Some(true)));
            interp.observer = Observing { traces, expands, ..Observing::default() }.observer()?;
        }
        Ok(())
    })
}

struct Running {
    command: Str,
    file: Str,
    line: u32,
    arguments: Str,
    started: Instant,
    in_callees: Duration,
}

/// Failed writes are ignored: watching must not change how a run ends.
struct Watcher {
    options: Observing,
    trace: Box<dyn Write>,
    profile: Option<BufWriter<fs_err::File>>,
    separator: &'static str,
    started: Instant,
    running: Vec<Running>,
    /// Time and count by file, by command and by check.
    totals: [HashMap<Str, (Duration, usize)>; 3],
}

impl Watcher {
    fn write_trace(&mut self, interp: &Interpreter, call: &Call) {
        let (site, file) = (&call.site, &call.site.source.path);
        let is_wanted = |wanted: &Str| file == wanted || file.ends_with(&cat!("/", wanted));
        if !self.options.traced_files.is_empty() && !self.options.traced_files.iter().any(is_wanted) {
            return;
        }
        let arguments = if self.options.expands {
            interp.expanded_arguments(call)
        } else {
            call.raw_arguments().cloned().collect()
        };
        let line = if self.options.is_json {
            let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
            let (arguments, depth) = (arguments.iter().map(Str::to_string).collect::<Vec<_>>(), interp.stack_depth());
            let command = site.command().to_str_lossy();
            Str::display(
                json!({"args": arguments, "cmd": command, "file": file.to_string(), "frame": depth, "global_frame": depth, "line": site.line, "time": time}),
            )
        } else {
            cat!(
                file,
                format!("({}):  ", site.line),
                site.command(),
                "(",
                join(arguments.iter().map(|it| cat!(it, " ")), ""),
                ")"
            )
        };
        let _ = self.trace.write_all(&cat!(line, "\n"));
    }
}

impl Observer for Watcher {
    fn start(&mut self, interp: &Interpreter, call: &Call) {
        if self.options.traces {
            self.write_trace(interp, call);
        }
        let command = Str::from(call.site.command()).to_lower();
        let arguments = match &*command {
            b"try_compile" | b"try_run" => interp.expanded_arguments(call).into_iter().next().unwrap_or_default(),
            _ if self.profile.is_some() => join(call.raw_arguments(), " "),
            _ => Str::EMPTY,
        };
        let (file, line) = (call.site.source.path.clone(), call.site.line);
        self.running.push(Running {
            command,
            file,
            line,
            arguments,
            started: Instant::now(),
            in_callees: Duration::ZERO,
        });
    }

    fn end(&mut self) {
        let Some(call) = self.running.pop() else { return };
        let spent = call.started.elapsed();
        if let Some(caller) = self.running.last_mut() {
            caller.in_callees += spent;
        }
        if let Some(profile) = &mut self.profile {
            let details =
                json!({"functionArgs": call.arguments.to_string(), "location": format!("{}:{}", call.file, call.line)});
            let (name, start) = (call.command.to_string(), (call.started - self.started).as_micros());
            let event = json!({"name": name, "cat": "script", "ph": "X", "ts": start, "dur": spent.as_micros(), "pid": 1, "tid": 0, "args": details});
            let _ = writeln!(profile, "{}{event}", std::mem::replace(&mut self.separator, ","));
        }
        let is_block = call.command == "foreach" || call.command == "block";
        let check = call.command.starts_with(b"try_").then_some((call.arguments, spent));
        let shares = [
            Some((call.file, spent.saturating_sub(call.in_callees))),
            (!is_block).then_some((call.command, spent)),
            check,
        ];
        for (totals, (key, time)) in
            self.totals.iter_mut().zip(shares).filter_map(|(totals, share)| Some((totals, share?)))
        {
            // A command that calls itself is counted once.
            let time = if self.running.iter().any(|outer| outer.command == key) { Duration::ZERO } else { time };
            let total = totals.entry(key).or_default();
            *total = (total.0 + time, total.1 + 1);
        }
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        if let Some(profile) = &mut self.profile {
            let _ = profile.write_all(b"]\n");
        }
        let titles = ["Files, by time in their own commands", "Commands, with what they call", "Compiler checks"];
        for (title, totals) in
            titles.iter().zip(&self.totals).filter(|(_, totals)| self.options.reports_time && !totals.is_empty())
        {
            let mut rows: Vec<_> = totals.iter().collect();
            rows.sort_by_key(|&(name, (time, _))| (std::cmp::Reverse(*time), name));
            let row = |(name, (time, count)): &(&Str, &(Duration, usize))| {
                format!("  {:8.3}s {count:8}x  {name}\n", time.as_secs_f64())
            };
            let _ =
                crate::print(format!("-- {title}:\n{}", rows.iter().take(ROWS_IN_REPORT).map(row).collect::<String>()));
        }
    }
}
