//! `variable_watch`. Accesses are noted as they happen, and their callbacks run when the command ends.

use std::cell::RefCell;

use kiln_base::{HashMap, Str, cat};
use kiln_cmake_base::{Diagnostic, Severity, list};

use crate::{Interpreter, Name, Result, bail, usage};

#[derive(Clone, Copy)]
pub(crate) enum Access {
    Read,
    UnknownRead,
    Modified,
    Removed,
}

#[derive(Default)]
pub(crate) struct Watches {
    callbacks: HashMap<Name, Vec<Option<Str>>>,
    noticed: RefCell<Vec<(Name, Access, Str)>>,
}

pub(crate) fn variable_watch(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    let [name, rest @ ..] = arguments else { return Err(usage("variable_watch(<variable> [<command>])")) };
    if *name == "CMAKE_CURRENT_LIST_FILE" {
        bail!("{name} cannot be watched.");
    }
    let watches = interp.watches.get_or_insert_default();
    watches.callbacks.entry(Name::new(name)).or_default().push(rest.first().cloned());
    Ok(())
}

impl Interpreter {
    #[inline]
    pub(crate) fn notice(&self, name: Name, access: Access, value: Option<&Str>) {
        if let Some(watches) = &self.watches
            && watches.callbacks.contains_key(&name)
        {
            watches.noticed.borrow_mut().push((name, access, value.cloned().unwrap_or_default()));
        }
    }

    #[inline]
    pub(crate) fn run_watches(&mut self) -> Result {
        let Some(watches) = &self.watches else { return Ok(()) };
        watches.noticed.take().into_iter().try_for_each(|(name, access, value)| self.run_callbacks(name, access, value))
    }

    #[cold]
    fn run_callbacks(&mut self, name: Name, access: Access, value: Str) -> Result {
        // Without its callbacks, the variable can be used inside them.
        let callbacks = self.watches.get_or_insert_default().callbacks.remove(&name).unwrap_or_default();
        let access = ["READ_ACCESS", "UNKNOWN_READ_ACCESS", "MODIFIED_ACCESS", "REMOVED_ACCESS"][access as usize];
        let files = list::join(self.file_stack());
        let arguments =
            [name.text().into(), access.into(), value.clone(), self.value("CMAKE_CURRENT_LIST_FILE"), files];
        let result = callbacks.iter().try_for_each(|callback| match callback {
            Some(command) => self.call(command, &arguments),
            None => {
                let text = cat!("The variable \"", name.text(), "\" had ", access, " with the value \"", value, "\".");
                self.report(Diagnostic { severity: Severity::DebugLog, ..Diagnostic::warning(text) });
                Ok(())
            }
        });
        self.watches.get_or_insert_default().callbacks.entry(name).or_default().splice(..0, callbacks);
        result
    }
}
