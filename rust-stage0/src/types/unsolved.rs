//! Words the fault of a constraint that has no proof.

use super::context::{Checker, Wanted};
use super::faults::Sequel;
use super::poly::Goal;
use super::report::{ASSIGN_HELP, LOAD_HELP};
use super::solve::{DEEPEST_SEARCH, Failure, LARGEST_PROOF, Obstacle, Reach};
use super::store::{BROKEN, Node, Ty};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::span::Span;
use crate::model::tree::{EntityId, EntityKind, ModuleId, TypeCon};
use crate::model::well_known::WellKnown;

/// How many instances of a chain are shown.
const LONGEST_CHAIN: usize = 4;

const PACK_HELP: &str = "state which `Dyn` this makes, as in `(dyn value) {(Dyn Display)}`";

impl Checker<'_> {
    /// An instance that would do, in a module that has been checked.
    fn unimported_instance(&mut self, goal: &Goal) -> Option<EntityId> {
        for (module, number) in self.program.modules.iter().zip(0..) {
            for (entity, index) in module.tree.entities.iter().zip(0..) {
                if matches!(&entity.kind, EntityKind::Instance(instance) if instance.head.class == goal.class)
                {
                    let id = EntityId {
                        module: ModuleId(number),
                        index,
                    };
                    let instance = self.declaration(id);
                    if instance.body != BROKEN
                        && self.match_instance(&instance, &goal.args).is_some()
                    {
                        self.store.undo();
                        return Some(id);
                    }
                }
            }
        }
        None
    }

    /// Whether the goal is `Display` of a type that has a `DebugDisplay`.
    fn has_debug_form(&mut self, goal: &Goal, span: Span) -> bool {
        let is = |role, id| self.role_of(id) == Some(role);
        let mut classes = self.instances.visible.keys();
        let debug = classes.find(|&&id| is(WellKnown::DebugDisplay, id));
        let Some(&class) = debug.filter(|_| is(WellKnown::Display, goal.class)) else {
            return false;
        };
        let mut goal = goal.clone();
        goal.class = class;
        self.solve(&goal, span, Reach::Exported).is_ok()
    }

    fn packs(&self, goal: &Goal) -> bool {
        self.role_of(goal.class) == Some(WellKnown::Pack)
    }

    /// The user's class, if the goal is to display a `Dyn` of it.
    fn undisplayed_class(&mut self, goal: &Goal) -> Option<EntityId> {
        match (
            self.role_of(goal.class)?,
            self.store.head(*goal.args.first()?)?,
        ) {
            (WellKnown::Display | WellKnown::DebugDisplay, TypeCon::Dyn(class)) => {
                (!self.is_in_library(class)).then_some(class)
            }
            _ => None,
        }
    }

    fn instance_help(&mut self, diagnostic: Diagnostic, goal: &Goal, span: Span) -> Diagnostic {
        for dependency in self.strict_dependencies(goal.class) {
            if let Some(decided) = self.decision(dependency, goal, span)
                && !self.store.equal(decided, goal.args[dependency.decided])
            {
                let (shown, decided) = (
                    self.show_dependency(goal.class, dependency),
                    self.show(decided),
                );
                return diagnostic.with_note(format!(
                    "the dependency `{shown}` decides that the type is `{decided}`"
                ));
            }
        }
        let shown = self.show_goal(goal);
        if let Some(id) = self.unimported_instance(goal) {
            let (name, path) = (&self.entity(id).name, &self.program.module(id.module).path);
            if self.is_in_library(id) && id.module != ModuleId(0) {
                return diagnostic.with_import_hint(&**name);
            }
            return diagnostic.with_help(format!(
                "`{name}` of \"{path}\" would do, but is not imported here"
            ));
        }
        if self.role_of(goal.class) == Some(WellKnown::Store)
            && matches!(self.store.head(goal.args[0]), Some(TypeCon::Declared(id)) if self.is_in_library(id))
        {
            return diagnostic.with_help(ASSIGN_HELP);
        }
        let mut named = vec![goal.class];
        for &arg in goal.args.iter() {
            if let Node::Rigid(_, param) = self.store.view(arg) {
                return diagnostic.with_help(if param.id.0 < self.tree.param_count {
                    format!("add `{shown}` to the `where` of the signature")
                } else {
                    format!("give the function a signature that has `{shown}` in its `where`")
                });
            } else if self.content_of(arg).is_some() {
                return diagnostic.with_help(LOAD_HELP);
            } else if let Some(TypeCon::Declared(id)) = self.store.head(arg) {
                named.push(id);
            }
        }
        if self.has_debug_form(goal, span) {
            return diagnostic.with_help("to print its debug form, pass the value to `debug`");
        }
        if let Some(packed) = self.undisplayed_class(goal) {
            let (class, packed) = (&self.entity(goal.class).name, &self.entity(packed).name);
            return diagnostic.with_help(format!(
                "make `{class}` a superclass, in the `where` of `{packed}`"
            ));
        }
        if self.packs(goal) {
            return diagnostic.with_help(PACK_HELP);
        }
        if matches!(&self.entity(goal.class).kind, EntityKind::Class(class) if class.sealed) {
            return diagnostic;
        }
        let general =
            diagnostic.with_help(format!("define an instance of `{shown}`, or import one"));
        if named.len() > 1 && named.iter().all(|&id| self.is_in_library(id)) {
            let names: Vec<_> = named.iter().map(|&id| &*self.entity(id).name).collect();
            return general.with_import_hint(names.join("."));
        }
        general
    }

    fn rivals(&mut self, first: EntityId, second: EntityId, goal: &Goal, span: Span) -> Diagnostic {
        let [first, second] = [first, second].map(|id| {
            let path = &self.program.module(id.module).path;
            format!("`{}` of \"{path}\"", self.entity(id).name)
        });
        let message = format!("the instances {first} and {second} overlap");
        Diagnostic::new(Code::Instance, span, message)
            .with_label(format!("this needs `{}`", self.show_goal(goal)))
            .with_help("import the one that you mean")
    }

    fn missing_instance(&mut self, goal: &Goal, span: Span) -> Diagnostic {
        let class = &self.entity(goal.class).name;
        let message = match *goal.args {
            [only] => format!("`{}` has no instance of `{class}`", self.show(only)),
            _ => format!("there is no instance of `{}`", self.show_goal(goal)),
        };
        let label = format!("this needs `{}`", self.show_goal(goal));
        self.instance_help(
            Diagnostic::new(Code::Instance, span, message).with_label(label),
            goal,
            span,
        )
    }

    /// `defaulted` are the variables of the constraint that its scope has defaulted.
    pub fn report_unsolved(&mut self, wanted: &Wanted, defaulted: &[Ty], failure: &Failure) {
        if failure.obstacle == Obstacle::Excused
            || self.faults.explained(
                &mut self.store,
                Sequel::Instance,
                &failure.goal.args,
                wanted.span,
            )
        {
            return;
        }
        let mut ambiguous = false;
        for &variable in defaulted {
            if let Node::Con(TypeCon::Tuple(0)) = self.store.node(variable) {
                self.store.set(variable, Node::Link(BROKEN));
                ambiguous = true;
            }
        }
        let (span, shown) = (wanted.span, self.show_goal(&wanted.goal));
        let endless = |code, note| {
            let message = format!("the search for an instance of `{shown}` does not end");
            Diagnostic::new(code, span, message).with_note(note)
        };
        let mut diagnostic = match failure.obstacle {
            Obstacle::NoInstance if self.is_share_goal(&failure.goal) => {
                match self.shares.captures.get(&(wanted.site, wanted.slot)) {
                    Some(&capture) => self.unshareable_capture(capture),
                    None => self.unshareable_type(failure.goal.args[0], span),
                }
            }
            _ if ambiguous && failure.obstacle != Obstacle::TooDeep => Diagnostic::new(
                Code::Ambiguous,
                span,
                format!("nothing decides the type `_` in `{shown}`"),
            )
            .with_note("such a type becomes `unit`, and then there is no instance")
            .with_help(match self.packs(&failure.goal) {
                true => PACK_HELP,
                false => "state the type of this expression, or of one around it, in braces",
            }),
            Obstacle::NoInstance | Obstacle::Excused => self.missing_instance(&failure.goal, span),
            Obstacle::Rivals(first, second) => self.rivals(first, second, &failure.goal, span),
            Obstacle::TooDeep => endless(
                Code::Instance,
                format!("instances may need others to a depth of {DEEPEST_SEARCH}"),
            ),
            Obstacle::TooLong => endless(
                Code::Limit,
                format!("one constraint may need at most {LARGEST_PROOF} instances"),
            ),
            Obstacle::TooLarge => return self.report_size(span),
        };
        let hidden = failure.chain.len().saturating_sub(LONGEST_CHAIN);
        for (id, goal) in &failure.chain[hidden..] {
            let (name, goal) = (&self.entity(*id).name, self.show_goal(goal));
            diagnostic =
                diagnostic.with_note(format!("needed by the instance `{name}`, for `{goal}`"));
        }
        // The code of one macro call often wants the same thing several times.
        let same =
            |last: &Diagnostic| last.message == diagnostic.message && last.span == diagnostic.span;
        if !self.faults.diagnostics.last().is_some_and(same) {
            self.faults.diagnostics.push(diagnostic);
        }
    }
}
