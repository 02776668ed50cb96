//! Running statements: branches, loops and scopes.

use std::rc::Rc;

use kiln_base::{Str, cat};
use kiln_cmake_base::list;

use crate::syntax::{Branch, Call, Statement};
use crate::{Interpreter, Keywords, Name, Result, Stop, bail, usage};

impl Interpreter {
    /// Runs a block, going on after a command that failed.
    pub(crate) fn run_block(&mut self, block: &[Statement]) -> Result {
        for statement in block {
            match self.run_statement(statement) {
                Ok(()) | Err(Stop::Failed) => {}
                stop => return stop,
            }
        }
        Ok(())
    }

    /// Runs the body of a function or macro, which ends at a command that failed.
    pub(crate) fn run_body(&mut self, block: &[Statement]) -> Result {
        block.iter().try_for_each(|statement| self.run_statement(statement))
    }

    fn run_statement(&mut self, statement: &Statement) -> Result {
        match statement {
            Statement::Call(call) => self.run_call(call),
            Statement::If(branches) => self.run_branches(branches),
            Statement::While(call, block) => {
                if call.arguments.is_empty() {
                    return self.with_arguments(call, |_, _| Err(usage("while(<condition>)")));
                }
                while self.holds(call)? && self.iterate(block)? {}
                Ok(())
            }
            Statement::Foreach(call, block) => {
                self.with_arguments(call, |interp, arguments| interp.run_foreach(arguments, block).map_err(Stop::fatal))
            }
            Statement::Scope(call, block) => {
                self.with_arguments(call, |interp, arguments| interp.run_scope(arguments, block).map_err(Stop::fatal))
            }
            Statement::Function(call, body) => self.with_arguments(call, |interp, it| interp.define(it, body, false)),
            Statement::Macro(call, body) => self.with_arguments(call, |interp, it| interp.define(it, body, true)),
        }
    }

    fn run_branches(&mut self, branches: &[Branch]) -> Result {
        for branch in branches {
            if branch.is_else || self.holds(&branch.call)? {
                return self.run_block(&branch.block);
            }
        }
        Ok(())
    }

    fn holds(&mut self, call: &Rc<Call>) -> Result<bool> {
        self.set_current_call(call);
        let mut verdict = false;
        let result = self.observed(call, |interp| interp.test(&call.arguments).map(|holds| verdict = holds));
        let is_forgiven = matches!(result, Err(Stop::Error(_)))
            && call.name.text() == b"while"
            && !self.policy_or_warn(130, "a malformed condition counts as false.");
        let result = if is_forgiven { Ok(()) } else { result };
        let result = result.map_err(Stop::fatal).and_then(|()| self.run_watches());
        self.settle(result).map(|()| verdict)
    }

    /// Runs a loop's body once, and says whether to go on.
    fn iterate(&mut self, block: &[Statement]) -> Result<bool> {
        self.loop_depth += 1;
        let result = self.run_block(block);
        self.loop_depth -= 1;
        match result {
            Ok(()) | Err(Stop::Continue) => Ok(true),
            Err(Stop::Break) => Ok(false),
            Err(stop) => Err(stop),
        }
    }

    fn run_foreach(&mut self, arguments: &[Str], block: &[Statement]) -> Result {
        let (names, rest) = match arguments.iter().position(|word| *word == "IN") {
            _ if arguments.is_empty() => return Err(usage("foreach(<variable> <items>...)")),
            Some(count @ 1..) => (&arguments[..count], &arguments[count + 1..]),
            _ if arguments.get(1).is_some_and(|word| *word == "RANGE") => {
                let numbers = range(&arguments[2..])?.map(Str::display);
                return self.run_loop(&arguments[..1], numbers.map(|number| [Some(number)]), block);
            }
            _ => return self.run_loop(&arguments[..1], arguments[1..].iter().map(|item| [Some(item.clone())]), block),
        };
        let parsed = Keywords { flags: "", single: "", multi: "LISTS ITEMS ZIP_LISTS" }.parse_strictly(rest)?;
        if parsed.has("ZIP_LISTS") {
            if parsed.has("LISTS") || parsed.has("ITEMS") {
                bail!("ZIP_LISTS cannot be combined with LISTS or ITEMS.");
            }
            return self.run_zipped(names, &parsed.many("ZIP_LISTS"), block);
        }
        if names.len() > 1 && !rest.is_empty() {
            bail!("Only ZIP_LISTS takes several loop variables.");
        }
        let mut items = Vec::new();
        for &(keyword, values) in parsed.in_order() {
            match &**keyword {
                b"ITEMS" => items.extend_from_slice(values),
                _ => items.extend(values.iter().filter_map(|name| self.get(name)).flat_map(list::split_all)),
            }
        }
        self.run_loop(names, items.into_iter().map(|item| [Some(item)]), block)
    }

    fn run_zipped(&mut self, names: &[Str], lists: &[Str], block: &[Statement]) -> Result {
        let names = match names {
            [stem] => (0..lists.len()).map(|index| cat!(stem, "_", index.to_string())).collect(),
            _ if names.len() == lists.len() => names.to_vec(),
            _ => bail!("There are {} loop variables for {} lists.", names.len(), lists.len()),
        };
        let lists: Vec<Vec<Str>> = lists.iter().map(|name| list::split_all(&self.value(name)).collect()).collect();
        let rows = 0..lists.iter().map(Vec::len).max().unwrap_or(0);
        self.run_loop(&names, rows.map(|row| lists.iter().map(move |list| list.get(row).cloned())), block)
    }

    fn run_loop<Row>(&mut self, names: &[Str], rows: impl Iterator<Item = Row>, block: &[Statement]) -> Result
    where
        Row: IntoIterator<Item = Option<Str>>,
    {
        let is_scoped = self.policies().is_new(124);
        let before = |name| if is_scoped { self.variables.get(name).cloned() } else { Some(self.value(name)) };
        let saved: Vec<_> = names.iter().map(|name| Name::new(name)).map(|name| (name, before(name))).collect();
        let mut result = Ok(true);
        for row in rows {
            saved.iter().zip(row).for_each(|((name, _), value)| self.assign(*name, value));
            result = self.iterate(block);
            if !matches!(result, Ok(true)) {
                break;
            }
        }
        saved.into_iter().for_each(|(name, value)| self.assign(name, value));
        result.map(drop)
    }

    fn run_scope(&mut self, arguments: &[Str], block: &[Statement]) -> Result {
        const SCOPES: [&str; 3] = ["VARIABLES", "POLICIES", "DIAGNOSTICS"];
        let parsed = Keywords { flags: "", single: "", multi: "SCOPE_FOR PROPAGATE" }.parse_strictly(arguments)?;
        let (scopes, propagated) = (parsed.many("SCOPE_FOR"), parsed.many("PROPAGATE"));
        if parsed.has("SCOPE_FOR")
            && (scopes.is_empty() || !scopes.iter().all(|it| SCOPES.iter().any(|known| it == known)))
        {
            bail!("SCOPE_FOR takes one or more of {}.", SCOPES.join(", "));
        }
        let [variables, policies, warnings] =
            SCOPES.map(|scope| scopes.is_empty() || scopes.iter().any(|it| *it == scope));
        let run = |interp: &mut Self| interp.with_layers(policies, warnings, |interp| interp.run_block(block));
        if !variables {
            if !propagated.is_empty() {
                bail!("PROPAGATE needs a scope for VARIABLES.");
            }
            return run(self);
        }
        self.in_variable_scope(|interp| {
            let result = run(interp);
            interp.propagate(&propagated);
            result
        })
    }

    /// Runs `body` in a new scope, through which a `return(PROPAGATE)` carries its variables.
    pub fn in_variable_scope(&mut self, body: impl FnOnce(&mut Self) -> Result) -> Result {
        self.variables.push_scope();
        let result = body(self);
        if matches!(result, Err(Stop::Return)) {
            self.propagate(&self.returning.clone());
        }
        self.variables.pop_scope();
        result
    }

    /// Copies variables to the enclosing scope.
    pub(crate) fn propagate(&mut self, names: &[Str]) {
        for name in names.iter().map(|name| Name::new(name)) {
            self.variables.set_in_parent(name, self.variables.get(name).cloned());
        }
    }
}

fn range(arguments: &[Str]) -> Result<impl Iterator<Item = i64>> {
    let number = |text: &Str| -> Result<i64> {
        let text = text.trim_ascii_start();
        let length = text
            .iter()
            .enumerate()
            .take_while(|&(at, byte)| byte.is_ascii_digit() || (at == 0 && b"+-".contains(byte)));
        let digits = Str::from(&text[..length.count()]);
        digits
            .parse::<i32>()
            .map(i64::from)
            .ok_or_else(|| format!("\"{}\" is not an integer that RANGE can use.", Str::from(text)).into())
    };
    let (start, stop, step) = match arguments {
        [stop] => (0, number(stop)?, 0),
        [start, stop] => (number(start)?, number(stop)?, 0),
        [start, stop, step] => (number(start)?, number(stop)?, number(step)?),
        _ => (0, 0, 0),
    };
    let step = if step != 0 {
        step
    } else if start > stop {
        -1
    } else {
        1
    };
    if (stop - start) * step < 0 {
        bail!("A step of {step} never leads from {start} to {stop}.");
    }
    Ok((0..=(stop - start) / step).map(move |index| start + index * step))
}
