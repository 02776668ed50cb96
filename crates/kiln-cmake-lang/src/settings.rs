//! The stacks of policy settings and of warning levels, which nest alike.

use kiln_cmake_base::{Diagnostic, Policies, PolicyStatus, WarningLevels};

use crate::{Interpreter, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layer {
    /// Opened by `PUSH`; only `POP` closes it.
    Manual,
    /// Keeps changes to itself.
    Opaque,
    /// Lets changes through to the layer below, as a function's does.
    Transparent,
}

pub(crate) struct Stack<T>(Vec<(T, Layer)>);

impl<T: Default> Default for Stack<T> {
    fn default() -> Self {
        Stack(vec![(T::default(), Layer::Opaque)])
    }
}

impl<T: Copy> Stack<T> {
    pub(crate) fn current(&self) -> &T {
        &self.0.last().expect("the outermost layer is never closed").0
    }

    /// The settings of the file or caller around the current one.
    pub(crate) fn enclosing(&self) -> &T {
        let own = self.0.iter().rposition(|(_, layer)| *layer != Layer::Manual).unwrap_or(0);
        &self.0[own.saturating_sub(1)].0
    }

    pub(crate) fn change(&mut self, change: impl Fn(&mut T)) {
        for (settings, layer) in self.0.iter_mut().rev() {
            change(settings);
            if *layer != Layer::Transparent {
                break;
            }
        }
    }

    pub(crate) fn open(&mut self, layer: Layer) {
        self.0.push((*self.current(), layer));
    }

    pub(crate) fn pop_manual(&mut self) -> bool {
        self.0.pop_if(|(_, layer)| *layer == Layer::Manual).is_some()
    }

    /// Closes the innermost automatic layer; false if a manual one was left open above it.
    fn close(&mut self) -> bool {
        let balanced = !self.pop_manual();
        while self.pop_manual() {}
        self.0.pop();
        balanced
    }
}

/// The policies and warning levels that a function was defined under.
#[derive(Clone, Copy)]
pub(crate) struct Settings(Policies, WarningLevels);

impl Interpreter {
    pub fn policies(&self) -> &Policies {
        self.policies.current()
    }

    pub fn set_policy(&mut self, number: u16, status: PolicyStatus) {
        self.policies.change(|policies| policies.set(number, status));
    }

    /// Whether a policy is new. If it is unset, warns that it made a difference, with this `consequence`.
    pub fn policy_or_warn(&mut self, number: u16, consequence: impl std::fmt::Display) -> bool {
        if self.policies().is_unset(number) {
            self.report(Diagnostic::policy(number, consequence));
        }
        self.policies().is_new(number)
    }

    pub fn warning_levels(&self) -> &WarningLevels {
        self.warnings.current()
    }

    pub fn set_warning_levels(&mut self, levels: WarningLevels) {
        self.warnings.change(|current| *current = levels);
    }

    pub(crate) fn settings(&self) -> Settings {
        Settings(*self.policies(), *self.warning_levels())
    }

    /// Runs `body` with the settings that a function or macro recorded.
    pub(crate) fn with_settings(&mut self, settings: &Settings, body: impl FnOnce(&mut Self) -> Result) -> Result {
        self.policies.0.push((settings.0, Layer::Transparent));
        self.warnings.0.push((settings.1, Layer::Transparent));
        let result = body(self);
        self.close_layers(result)
    }

    /// Runs `body`, undoing afterwards its changes to policies, to warning levels, or to both.
    pub(crate) fn with_layers(
        &mut self,
        policies: bool,
        warnings: bool,
        body: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        let layer = |isolated| if isolated { Layer::Opaque } else { Layer::Transparent };
        self.policies.open(layer(policies));
        self.warnings.open(layer(warnings));
        let result = body(self);
        self.close_layers(result)
    }

    fn close_layers(&mut self, result: Result) -> Result {
        for (balanced, command) in
            [(self.policies.close(), "cmake_policy"), (self.warnings.close(), "cmake_diagnostic")]
        {
            if !balanced && matches!(result, Ok(()) | Err(crate::Stop::Return)) {
                self.report(Diagnostic::error(format!("{command}(PUSH) has no matching {command}(POP).")));
            }
        }
        result
    }
}
