//! Shows the types of inference in diagnostics. What is not known is `_`.

use std::rc::Rc;

use super::context::Checker;
use super::poly::{Goal, Poly};
use super::store::{Node, Ty};
use crate::base::Name;
use crate::model::print::Printer;
use crate::model::tree::ParamId;
use crate::model::typing::{Application, Constraint, Param, Type};

/// A type is cut short after about this many bytes, and so needs no more nodes than that.
const LONGEST_SHOWN: usize = 400;

/// The rigid variables that have been met, whose ids here are their positions.
type Met = Vec<(Ty, Name)>;

const UNKNOWN: ParamId = ParamId(u32::MAX);

impl Checker<'_> {
    fn meet(&self, rigid: Ty, met: &mut Met) -> Param {
        let param = self.param(rigid);
        let position = met.iter().position(|&(other, _)| other == rigid);
        let id = ParamId(position.unwrap_or(met.len()) as u32);
        met.extend(position.is_none().then(|| (rigid, param.name.clone())));
        Param {
            id,
            ..Param::clone(&param)
        }
    }

    fn snapshot(&mut self, ty: Ty, met: &mut Met, nodes: &mut usize) -> Type {
        *nodes += 1;
        let ty = self.store.find(ty);
        match self.store.view(ty) {
            Node::Rigid(..) => Type::Param(self.meet(ty, met).id),
            Node::Con(con) => Type::Con(con),
            Node::Apply(head, args) if *nodes <= LONGEST_SHOWN => {
                let (head, args) = self.store.spine(head, args);
                let head = self.snapshot(head, met, nodes);
                let args = args.iter().map(|&arg| self.snapshot(arg, met, nodes));
                let args = args.collect();
                Type::Apply(Rc::new(Application { head, args }))
            }
            _ => Type::Param(UNKNOWN),
        }
    }

    fn snapshot_goal(&mut self, goal: &Goal, met: &mut Met) -> Constraint {
        let mut nodes = 0;
        let args = goal.args.iter();
        Constraint {
            class: goal.class,
            args: args
                .map(|&arg| self.snapshot(arg, met, &mut nodes))
                .collect(),
        }
    }

    fn print(&self, met: &Met, print: impl FnOnce(&Printer) -> String) -> String {
        print(&Printer {
            entity_name: &|id| self.entity(id).name.to_string(),
            param_name: &|id| met.get(id.0 as usize).map_or("_", |it| &it.1).into(),
            limit: LONGEST_SHOWN,
        })
    }

    pub fn show(&mut self, ty: Ty) -> String {
        let mut met = Met::new();
        let ty = self.snapshot(ty, &mut met, &mut 0);
        self.print(&met, |printer| printer.print_type(&ty))
    }

    pub fn show_goal(&mut self, goal: &Goal) -> String {
        let mut met = Met::new();
        let constraint = self.snapshot_goal(goal, &mut met);
        self.print(&met, |printer| printer.print_constraint(&constraint))
    }

    pub fn show_scheme(&mut self, poly: &Poly) -> String {
        let mut met = Met::new();
        let params: Vec<_> = poly
            .params
            .iter()
            .map(|&it| self.meet(it, &mut met))
            .collect();
        let premises = poly.premises.iter();
        let context: Vec<_> = premises
            .map(|it| self.snapshot_goal(&it.goal, &mut met))
            .collect();
        let body = self.show(poly.body);
        self.print(&met, |it| {
            format!("{{{}}}", it.qualify(&params, &body, &context))
        })
    }
}
