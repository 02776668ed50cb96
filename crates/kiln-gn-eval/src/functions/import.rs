//! `import`: each file runs once for each toolchain, and its scope is then copied to those who import it.

use std::sync::Arc;

use kiln_base::Str;
use kiln_gn_model::{Value, directory_of};
use kiln_gn_syntax::ast::Call;
use kiln_gn_syntax::{Error, Result, Span};

use super::Outcome;
use crate::interpreter::{Interpreter, Mode, Scope, is_private};
use crate::session::{UNPOISONED, lock};

pub(super) fn import(interpreter: &mut Interpreter, call: &Call, arguments: &[Value]) -> Outcome {
    let file =
        interpreter.layout().file(&interpreter.directory, &arguments[0]).map_err(|error| error.used_at(call.head))?;
    let imported = load(interpreter, &file, call.head)?;
    let conflict = |what: &str, name: &Str, old: Span, new: Span| {
        Error::at(call.head, format!("{file} would change {what} {name}."))
            .see(old, "It is already set here.")
            .see(new, "The import sets it here.")
    };
    for (name, variable) in imported.variables() {
        match interpreter.peek(interpreter.top(), name) {
            Some(old) if *old != variable.value => {
                return Err(conflict("the variable", name, old.origin, variable.value.origin));
            }
            _ => interpreter.scope().provide(name.clone(), variable.value.clone()),
        }
    }
    for (name, template) in imported.templates.iter().filter(|(name, _)| !is_private(name)) {
        match interpreter.template(name) {
            Some(old) if !Arc::ptr_eq(old, template) => {
                return Err(conflict("the template", name, old.origin, template.origin));
            }
            _ => interpreter.scope().templates.insert(name.clone(), template.clone()),
        };
    }
    for (name, defaults) in &imported.defaults {
        if interpreter.scope().defaults.insert(name.clone(), defaults.clone()).is_some_and(|old| old != *defaults) {
            return Err(conflict("the defaults of", name, Span::BUILT_IN, Span::BUILT_IN));
        }
    }
    Ok(None)
}

fn load(importer: &Interpreter, file: &Str, usage: Span) -> Result<Arc<Scope>> {
    let (session, context) = (importer.session, importer.context);
    let cached = || context.imports.read().expect(UNPOISONED).get(file).cloned();
    if let Some(scope) = cached() {
        return Ok(scope);
    }
    if let Some(start) = importer.import_chain.iter().position(|open| open == file) {
        let cycle: String = importer.import_chain[start..].iter().map(|open| format!("  {open} ->\n")).collect();
        return Err(Error::at(usage, "Import cycle.").help(format!("{cycle}  {file}")));
    }
    let _turn = importer.import_chain.is_empty().then(|| lock(&context.importing));
    if let Some(scope) = cached() {
        return Ok(scope);
    }
    let source = session.files.source(&context.layout, file, usage)?;
    let mut interpreter = Interpreter::new(session, context, Mode::Import, directory_of(file).into());
    interpreter.base = match importer.mode {
        Mode::BuildConfig => Arc::new(importer.frames[0].scope.clone()),
        _ => importer.base.clone(),
    };
    interpreter.import_chain = importer.import_chain.iter().chain([file]).cloned().collect();
    interpreter.depth = importer.depth;
    let scope = interpreter.run_file(source).map_err(|error| error.see(usage, "Imported from here."))?;
    let scope = Arc::new(scope.without_private_variables());
    context.imports.write().expect(UNPOISONED).insert(file.clone(), scope.clone());
    Ok(scope)
}
