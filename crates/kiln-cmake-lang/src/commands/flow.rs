//! `break`, `continue` and `return`.

use kiln_base::Str;

use crate::{Interpreter, Result, Stop, abort, usage};

pub(super) fn break_loop(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    leave_iteration(interp, arguments, "break", Stop::Break)
}

pub(super) fn continue_loop(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    leave_iteration(interp, arguments, "continue", Stop::Continue)
}

fn leave_iteration(interp: &Interpreter, arguments: &[Str], command: &str, how: Stop) -> Result {
    if interp.loop_depth == 0 {
        abort!("{command}() is not inside foreach() or while().");
    }
    Err(if arguments.is_empty() { how } else { usage(&format!("{command}()")).fatal() })
}

pub(super) fn return_early(interp: &mut Interpreter, arguments: &[Str]) -> Result {
    interp.returning.clear();
    if let [keyword, names @ ..] = arguments
        && interp.policy_or_warn(140, "return() ignores its arguments.")
    {
        if *keyword != "PROPAGATE" {
            return Err(usage("return([PROPAGATE <variable>...])").fatal());
        }
        interp.returning = names.to_vec();
    }
    Err(Stop::Return)
}
