//! Unification and one-way matching.
//!
//! Both start from two types of one kind. Only the heads of applications can then differ in kind,
//! so kinds are compared there and nowhere else.

use super::context::Checker;
use super::store::{Node, Spine, Ty};
use crate::model::tree::{Kind, TypeCon};

/// Why two types cannot be made equal.
#[derive(Clone, Copy)]
pub enum Clash {
    Different,
    Infinite,
    /// A variable, and the type constructor that it cannot stand for.
    Kinds(Ty, Ty),
    /// This rigid variable would leave its scope.
    Escapes(Ty),
    TooLarge,
}

pub fn arrow(params: Vec<Kind>) -> Kind {
    if params.is_empty() {
        return Kind::Star;
    }
    Kind::Arrow(params.into(), Kind::Star.into())
}

impl Checker<'_> {
    pub fn kind_of_con(&mut self, con: TypeCon) -> Kind {
        arrow(match con {
            TypeCon::Tuple(count) => vec![Kind::Star; count as usize],
            TypeCon::Dyn(_) => Vec::new(),
            TypeCon::Function(count) => vec![Kind::Star; count as usize + 1],
            TypeCon::Declared(id) => {
                let poly = self.declaration(id);
                let kind = |&param| self.param(param).kind.clone();
                poly.params.iter().map(kind).collect()
            }
        })
    }

    /// `None` for a broken type.
    pub fn kind_of(&mut self, ty: Ty) -> Option<Kind> {
        match self.store.view(ty) {
            Node::Unsolved(_, kind) => Some(kind),
            Node::Rigid(_, param) => Some(param.kind.clone()),
            Node::Con(con) => Some(self.kind_of_con(con)),
            Node::Apply(head, args) => match self.kind_of(head)? {
                Kind::Arrow(params, _) => {
                    Some(arrow(params.iter().skip(args.len()).cloned().collect()))
                }
                Kind::Star => None,
            },
            Node::Link(_) | Node::Broken => None,
        }
    }

    /// Whether two heads of applications have one kind, or are constructors, which decide alone.
    fn heads_fit(&mut self, left: Ty, right: Ty) -> bool {
        if let (Node::Con(_), Node::Con(_)) = (self.store.view(left), self.store.view(right)) {
            return true;
        }
        match (self.kind_of(left), self.kind_of(right)) {
            (Some(left), Some(right)) => left == right,
            _ => true,
        }
    }

    /// Tuples and functions take all of their arguments or none.
    fn is_splittable(&mut self, head: Ty) -> bool {
        !matches!(
            self.store.view(head),
            Node::Con(TypeCon::Tuple(_) | TypeCon::Function(_))
        )
    }

    /// Gives two applications the same number of arguments, and heads of one kind.
    fn align(&mut self, left: Spine, right: Spine) -> Result<(Spine, Spine), Clash> {
        let left = self.store.spine(left.0, left.1);
        let right = self.store.spine(right.0, right.1);
        let (left_count, right_count) = (left.1.len(), right.1.len());
        let longer = if left_count > right_count {
            left.0
        } else {
            right.0
        };
        if left_count != right_count && !self.is_splittable(longer) {
            return Err(Clash::Different);
        }
        let left = self.store.split(right_count, left);
        let right = self.store.split(left_count, right);
        if self.heads_fit(left.0, right.0) {
            return Ok((left, right));
        }
        Err(match (self.store.view(left.0), self.store.view(right.0)) {
            (Node::Unsolved(..), _) => Clash::Kinds(left.0, right.0),
            (_, Node::Unsolved(..)) => Clash::Kinds(right.0, left.0),
            _ => Clash::Different,
        })
    }

    fn bind(&mut self, variable: Ty, depth: u32, ty: Ty) -> Result<(), Clash> {
        let survey = self.store.survey(&[ty]);
        if self.store.was_seen(variable) {
            return Err(Clash::Infinite);
        }
        if survey.too_large {
            return Err(Clash::TooLarge);
        }
        for inner in survey.variables {
            match self.store.node(inner).clone() {
                Node::Unsolved(own, kind) if own > depth => {
                    self.store.set(inner, Node::Unsolved(depth, kind));
                }
                Node::Rigid(own, _) if own > depth => return Err(Clash::Escapes(inner)),
                _ => {}
            }
        }
        if matches!(self.store.node(ty), Node::Unsolved(..))
            && self.store.numbers.contains(&variable.0)
        {
            self.store.numbers.insert(ty.0);
        }
        self.store.set(variable, Node::Link(ty));
        Ok(())
    }

    /// The caller undoes what a failure leaves behind.
    pub fn unify(&mut self, left: Ty, right: Ty) -> Result<(), Clash> {
        let (left, right) = (self.store.find(left), self.store.find(right));
        if left == right {
            return Ok(());
        }
        match (self.store.view(left), self.store.view(right)) {
            (Node::Broken, _) | (_, Node::Broken) => {
                self.store.poison(&[left, right]);
                Ok(())
            }
            (_, Node::Unsolved(depth, _)) => self.bind(right, depth, left),
            (Node::Unsolved(depth, _), _) => self.bind(left, depth, right),
            (Node::Con(left), Node::Con(right)) if left == right => Ok(()),
            _ if self.store.excused.contains(&(left.0, right.0)) => {
                self.store.poisonings += 1;
                Ok(())
            }
            (Node::Apply(left_head, left_args), Node::Apply(right_head, right_args)) => {
                let ((left_head, left_args), (right_head, right_args)) =
                    self.align((left_head, left_args), (right_head, right_args))?;
                let before = self.store.poisonings;
                self.unify(left_head, right_head)?;
                self.unify_all(&left_args, &right_args)?;
                // Shared parts are unified once. Types that agree only through a broken part may
                // hold each other, so they are noted and not linked.
                if self.store.poisonings == before {
                    self.store.set(right, Node::Link(left));
                } else {
                    self.store.excused.insert((left.0, right.0));
                }
                Ok(())
            }
            _ => Err(Clash::Different),
        }
    }

    /// Says whether the types agree. If they do not, it leaves them as they were.
    pub fn try_unify(&mut self, left: Ty, right: Ty) -> bool {
        self.store.begin();
        let agree = self.unify(left, right).is_ok();
        if !agree {
            self.store.undo();
        }
        agree
    }

    pub fn unify_all(&mut self, left: &[Ty], right: &[Ty]) -> Result<(), Clash> {
        for (&left, &right) in left.iter().zip(right) {
            self.unify(left, right)?;
        }
        Ok(())
    }

    /// Matches part of an instance's head against part of a goal. `found` holds what each of
    /// `params` stands for so far. Unsolved variables on the side of the pattern are bound; it has
    /// some when a parameter occurs twice.
    pub fn match_type(
        &mut self,
        params: &[Ty],
        found: &mut [Option<Ty>],
        pattern: Ty,
        ty: Ty,
    ) -> bool {
        let (pattern, ty) = (self.store.find(pattern), self.store.find(ty));
        if let Some(index) = params.iter().position(|&param| param == pattern) {
            let Some(first) = found[index] else {
                found[index] = Some(ty);
                return true;
            };
            return self.match_type(&[], &mut [], first, ty);
        }
        if params.is_empty() && pattern == ty {
            return true;
        }
        match (self.store.view(pattern), self.store.view(ty)) {
            (Node::Unsolved(depth, _), _) => self.bind(pattern, depth, ty).is_ok(),
            (Node::Con(left), Node::Con(right)) => left == right,
            (Node::Apply(pattern_head, patterns), Node::Apply(head, args)) => {
                let aligned = self.align((pattern_head, patterns), (head, args));
                aligned.is_ok_and(|((pattern_head, patterns), (head, args))| {
                    self.match_type(params, found, pattern_head, head)
                        && self.match_all(params, found, &patterns, &args)
                })
            }
            _ => false,
        }
    }

    pub fn match_all(
        &mut self,
        params: &[Ty],
        found: &mut [Option<Ty>],
        patterns: &[Ty],
        types: &[Ty],
    ) -> bool {
        let mut pairs = patterns.iter().zip(types);
        pairs.all(|(&pattern, &ty)| self.match_type(params, found, pattern, ty))
    }
}
