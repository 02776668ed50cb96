//! All the steps of one target.

use kiln_base::{Str, cat};
use kiln_cmake_model::{BuildEvent, TargetKind};

use super::{Part, Plan, custom};
use crate::view::View;

/// The node that stands for everything that a target's sources, and its users', may include.
fn gate(target: View) -> Str {
    cat!("cmake_object_order_depends_target_", target.name)
}

impl<'g> Plan<'g> {
    pub(super) fn target_part(&'g self, target: View<'g>) -> Part {
        let mut part = Part::default();
        part.fragment.comment(cat!(target.name, " (", target.kind.name(), ")"));
        if !target.kind.compiles_sources() {
            self.write_utility(target, &mut part);
            return part;
        }
        if target.sources().is_empty() && target.listed_sources(None).is_empty() {
            target.error(format!("No SOURCES given to target: {}", target.name));
            return part;
        }
        target.refuse_unsupported();
        target.check_compatibility();
        let gate = self.write_gates(target, &mut part);
        self.write_compilations(target, &gate, &mut part);
        let given = target.sources().iter().filter(|source| source.is_object).map(|source| &source.path);
        let objects: Vec<Str> =
            given.chain(target.units().units.iter().map(|unit| &unit.object)).map(|it| self.node(it)).collect();
        if target.kind == TargetKind::ObjectLibrary {
            part.fragment.step("phony").output(&self.goals[target.id]).inputs(objects);
        } else {
            self.write_link(target, &objects, &mut part);
        }
        part
    }

    /// Compiling waits for generated files, but not for other libraries to be linked. Gives the node to wait for.
    fn write_gates(&self, target: View, part: &mut Part) -> Str {
        let (public, generated) = (gate(target), target.generated_files());
        let awaited = |&id| match target.other(id) {
            other if other.kind.compiles_sources() && other.kind != TargetKind::Executable => gate(other),
            _ => self.goals[id].clone(),
        };
        let mut inputs: Vec<Str> = self.dependencies.direct(target.id).iter().map(awaited).collect();
        inputs.extend(generated.public.iter().map(|it| self.node(it)));
        // A phony step with no inputs would always be out of date.
        inputs.extend(inputs.is_empty().then(|| ".".into()));
        part.fragment.step("phony").output(&public).order_only(inputs);
        if generated.private.is_empty() {
            return public;
        }
        let private = cat!(public, "_private");
        part.fragment
            .step("phony")
            .output(&private)
            .order_only([public])
            .order_only(generated.private.iter().map(|it| self.node(it)));
        private
    }

    fn write_utility(&self, target: View, part: &mut Part) {
        let (traced, goal) = (target.traced(), &self.goals[target.id]);
        let stand_in = cat!(target.home().binary_dir, "/CMakeFiles/", target.name);
        let mut files = target.generated_files();
        files.public.append(&mut files.private);
        if let Some((written, command)) = target.utility.as_deref().zip(traced.own.as_ref()) {
            self.write_command(written, command, std::slice::from_ref(&stand_in), &[target.id], part);
            files.public.extend([&stand_in].into_iter().chain(&command.byproducts).cloned());
        }
        let inputs = files.public.iter().map(|it| self.node(it)).chain(self.awaited(target).cloned());
        let commands = self.event_commands(target, &[BuildEvent::PreBuild, BuildEvent::PostBuild]);
        if commands.is_empty() {
            part.fragment.step("phony").output(goal).inputs(inputs);
            return;
        }
        let node = self.node(&cat!(stand_in, ".util"));
        let byproducts: Vec<Str> = traced.events.iter().flat_map(|(_, command)| &command.byproducts).cloned().collect();
        part.outputs.extend(byproducts.iter().map(|it| self.node(it)));
        let command = custom::join_commands(&commands, || cat!(stand_in, ".util"), self.generator, &mut part.files);
        let description =
            target.property("EchoString").cloned().unwrap_or_else(|| cat!("Running utility command for ", target.name));
        let mut step = part.fragment.step(custom::RULE);
        step.output(&node).inputs(inputs).bind("COMMAND", command).bind("DESC", description).bind("restat", "1");
        self.add_outputs(&mut step, &byproducts);
        if target.events.iter().any(|(_, command)| command.uses_terminal) {
            step.bind("pool", "console");
        }
        drop(step);
        part.fragment.step("phony").output(goal).input(node);
    }
}
