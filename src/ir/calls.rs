//! Whose function a call means: the program's, a library's, or nobody's that we know.

use smallvec::SmallVec;

use super::builder::Builder;
use super::graph::{Id, Ids, Key, NOTHING, Op};
use super::paths::methods_of;
use crate::base::Name;
use crate::hir::{Func, Functions};
use crate::knowledge::{self, Callee, Effect, Family, Head, Meaning, Reading, Ty};
use crate::syntax::outline::{FunctionKind, TypeExpr, TypeKind};
use crate::syntax::tree::{Kind, NodeId};

/// Arguments are lowered late, since a closure depends on what it is given to.
#[derive(Clone, Copy)]
pub enum Argument {
    Written(NodeId),
    Lowered(Id),
}

pub type Arguments = SmallVec<[Argument; 4]>;

impl<'p> Builder<'p, '_> {
    pub fn lower(&mut self, argument: Argument) -> Id {
        match argument {
            Argument::Written(node) => self.value(node),
            Argument::Lowered(id) => id,
        }
    }

    pub fn lower_all(&mut self, arguments: &[Argument]) -> Ids {
        arguments.iter().map(|it| self.lower(*it)).collect()
    }

    pub fn call_path(&mut self, path: &[Name], arguments: Arguments, annotation: Option<&TypeExpr>) -> Id {
        let Some(name) = path.last() else { return NOTHING };
        let resolved = self.resolve(path);
        if let Some((ty, variant)) = resolved.variant() {
            let keys: Vec<_> = ty.fields().filter(|it| it.variant() == variant).map(|it| Key::Field(it.id)).collect();
            let parts = self.lower_all(&arguments[..keys.len().min(arguments.len())]);
            return self.make(ty, variant, &keys[..parts.len()], &parts);
        }
        let functions = resolved.functions();
        if !functions.is_empty() && name != "clone" {
            let call = self.call_own(&functions, name, &arguments);
            // An alias says what the type's parameters are.
            if self.ty(call).arguments().iter().any(Ty::is_open) {
                self.nodes[call as usize].ty = self.ty(call).clone().or(resolved.owner());
            }
            return call;
        }
        if name.starts_with(char::is_uppercase) {
            let parts = self.lower_all(&arguments);
            return self.foreign_variant(name, &parts);
        }
        let Some((name, qualifier)) = resolved.full().split_last() else { return NOTHING };
        let (owner, written) =
            (resolved.owner().clone(), annotation.map(|it| self.types.written_in(self.function, it)));
        // An alias hides the name that the library's rows know.
        let known = match owner.family() {
            Some(Family::Semaphore) => Some([Name::new_static("Semaphore")]),
            Some(Family::Duration) => Some([Name::new_static("Duration")]),
            Some(Family::Instant) => Some([Name::new_static("Instant")]),
            _ => None,
        };
        let qualifier = known.as_ref().map_or(qualifier, |it| it);
        let is_method = name == "clone"
            || (knowledge::is_library_method(name)
                && qualifier.last().is_some_and(|it| it.starts_with(char::is_uppercase)));
        let label = qualifier.last().filter(|_| name.ends_with("new")).unwrap_or(name);
        match knowledge::meaning(Callee::Function(qualifier), name, arguments.len()) {
            _ if self.is_listed_timeout(name) => self.listed_timeout(name, &arguments),
            Some(meaning) => self.library(meaning, label, &arguments, owner.or(&written.unwrap_or_default())),
            None if is_method && !arguments.is_empty() => self.call_method(name, arguments),
            None => {
                let operands = self.lower_all(&arguments);
                let op = match owner.family() {
                    Some(family) if family.is_container() || matches!(family, Family::Tasks | Family::Selector) => {
                        Op::Effect(Effect::New(family))
                    }
                    // What is given nothing but a connection, and gives something back, reads it.
                    _ if operands.len() == 1
                        && self.node(operands[0]).op == Op::Lend
                        && self.ty(operands[0]).is(Family::Connection)
                        && owner.is_open() =>
                    {
                        Op::Effect(Effect::Read(Reading::Message))
                    }
                    _ if name == "default" => Op::Effect(Effect::New(Family::Queue)),
                    _ => Op::Foreign { is_method: false },
                };
                self.named(op, label, &operands, owner)
            }
        }
    }

    pub fn call_method(&mut self, name: &str, mut arguments: Arguments) -> Id {
        let Some(mut receiver) = arguments.first().map(|it| self.lower(*it)) else { return NOTHING };
        let (count, mut seen) = (arguments.len(), SmallVec::<[_; 2]>::new());
        receiver = self.through_pointer(receiver, |it| it.methods(name).next().is_some() && name != "clone");
        loop {
            arguments[0] = Argument::Lowered(receiver);
            let ty = self.ty(receiver);
            let meaning = knowledge::meaning(Callee::Method(ty), name, count - 1);
            let owner = ty
                .declared()
                .filter(|it| !seen.contains(it) && !meaning.is_some_and(|it| is_about_wrapper(it, name, ty)));
            let mut own = match owner {
                Some(owner) => methods_of(self.types.program.type_def(owner), name, self.function),
                None if meaning.is_some() && knowledge::is_library_method(name) => Functions::new(),
                None => self.methods_by_name(ty, name, count),
            };
            own.retain(|it| owner.is_some() || it.own_trait().is_some() || self.may_be_of(receiver, *it));
            own.retain(|it| it.decl().has_receiver && it.decl().parameters.len() == count);
            if self.is_listed_timeout(name) && own.is_empty() {
                return self.listed_timeout(name, &arguments);
            }
            if own.iter().any(|it| it.decl().body.is_some()) || (!own.is_empty() && meaning.is_none()) {
                return self.call_own(&own, name, &arguments);
            }
            seen.extend(owner);
            match (owner, meaning) {
                (Some(_), _) => receiver = self.dereference(receiver).unwrap_or(receiver),
                (None, Some(meaning)) => return self.library(meaning, name, &arguments, Ty::default()),
                (None, None) => {
                    let operands = self.lower_all(&arguments);
                    // An unknown method of a container that takes nothing is most likely a way into it.
                    let ty = Some(self.ty(receiver)).filter(|it| count == 1 && it.is_locked).cloned();
                    return self.named(Op::Foreign { is_method: true }, name, &operands, ty.unwrap_or_default());
                }
            }
        }
    }

    /// Where the receiver's type does not tell: an extension trait's method, or the only one of that name.
    fn methods_by_name(&self, receiver: &Ty, name: &str, count: usize) -> Functions<'p> {
        // An impl for a pointer to whatever has the trait gives it to no library's type.
        let forwards = |it: &Func<'p>| {
            let generics = it.in_impl().into_iter().flat_map(|id| &self.types.program.implementation(id).0.generics);
            it.owner().is_none()
                && generics.flat_map(|it| &it.bounds).any(|bound| Some(bound.name()) == it.trait_name())
        };
        let is_extension = |it: &Func<'p>| {
            it.own_trait().is_some() && it.owner().is_none_or(|owner| owner.kind() == TypeKind::Trait) && !forwards(it)
        };
        match receiver.is_open() {
            true => self.types.methods_called(name, count, self.function),
            false => self.types.sole_methods(name, count, self.function, is_extension),
        }
    }

    /// False for a library's builder, where nothing so far has had the type that a method belongs to.
    fn may_be_of(&self, value: Id, method: Func<'p>) -> bool {
        let is_link =
            |it: &Id| matches!(self.node(*it).op, Op::Foreign { is_method: true } | Op::Local { .. } | Op::Pass);
        let chain =
            std::iter::successors(Some(value), |it| self.node(*it).operands.first().copied().filter(|_| is_link(it)));
        let start = self.node(chain.last().unwrap_or(value));
        let is_builder = start.op == Op::Foreign { is_method: false }
            // A call of `new` goes by its type's name.
            && (start.ty.head.is_called(&start.name) || start.name == "builder")
            && start.operands.iter().all(|it| self.ty(*it).family().is_some_and(|it| !it.is_container()));
        !is_builder || method.owner().is_none_or(|owner| self.nodes.iter().any(|it| it.ty.has(&[owner.id])))
    }

    pub fn call_macro(&mut self, name: &str, arguments: Arguments) -> Id {
        if let Some(meaning) = knowledge::meaning(Callee::Macro, name, arguments.len()) {
            return self.library(meaning, name, &arguments, Ty::default());
        }
        let operands = self.lower_all(&arguments);
        self.named(Op::Foreign { is_method: false }, name, &operands, Ty::default())
    }

    fn call_own(&mut self, functions: &[Func<'p>], name: &str, arguments: &[Argument]) -> Id {
        // Of several impls, none speaks for the others.
        let is_declaration = |it: &&Func<'p>| it.owner().is_some_and(|it| it.kind() == TypeKind::Trait);
        let mut impls = functions.iter().filter(|it| !is_declaration(it));
        let sole = impls.next().filter(|_| impls.next().is_none());
        let signature = self.types.signature(*sole.or(functions.iter().find(is_declaration)).unwrap_or(&functions[0]));
        let (mut bound, mut operands) = (Vec::new(), Ids::new());
        for (index, &argument) in arguments.iter().enumerate() {
            let expected = signature.parameters.get(index).cloned().unwrap_or_default();
            let operand = match argument {
                Argument::Written(node) if self.body.node(self.written_as(node)).kind == Kind::Closure => {
                    self.closure(self.written_as(node), &expected.substitute(&bound))
                }
                Argument::Written(node) if self.is_library_function(node, &expected) => {
                    self.closure_calling(node, &expected.substitute(&bound))
                }
                other => self.lower(other),
            };
            let operand = if self.ty(operand).head == expected.head {
                operand
            } else {
                self.coerce(operand, |it| it.head == expected.head)
            };
            expected.bind(self.ty(operand), &mut bound);
            if !expected.is_generic() && !expected.is_open() && operand != NOTHING {
                self.hint(operand, |_| expected.clone());
            }
            operands.push(operand);
        }
        let targets =
            functions.iter().filter(|it| it.decl().body.is_some() && it.decl().parameters.len() == operands.len());
        let (targets, ty): (SmallVec<_>, _) = (targets.map(|it| it.id).collect(), signature.output.substitute(&bound));
        let op = if targets.is_empty() {
            Op::Foreign { is_method: functions[0].decl().has_receiver }
        } else {
            Op::Call(targets)
        };
        let call = self.named(op, name, &operands, ty);
        let never_returns = |it: &Func| it.decl().output.name() == "!" && it.decl().kind != FunctionKind::Async;
        if functions.iter().all(never_returns) { self.panic(name) } else { call }
    }

    fn is_listed_timeout(&self, name: &str) -> bool {
        self.types.vocabulary.timeout_names().any(|listed| listed == name)
    }

    fn listed_timeout(&mut self, name: &str, arguments: &[Argument]) -> Id {
        let operands = self.lower_all(arguments);
        let is_limit = |it: &Id| {
            matches!(self.ty(*it).head, Head::Library(Family::Duration | Family::Instant | Family::Number(_)))
                || (matches!(self.node(*it).op, Op::Opaque | Op::Item(_)) && !self.node(*it).name.is_empty())
        };
        let (limits, others): (Ids, Ids) = operands.iter().copied().partition(is_limit);
        let wait = if let [only] = others[..] { only } else { self.effect(Effect::Join, name, &others, Ty::default()) };
        self.timeout(name, wait, limits.first().copied().unwrap_or(NOTHING))
    }
}

/// Whether a method belongs to the `Option` or the lock around a value, and not to the value.
fn is_about_wrapper(meaning: Meaning, name: &str, ty: &Ty) -> bool {
    match meaning {
        Meaning::Copy => name == "clone" || ty.is_optional(),
        Meaning::Does(Effect::Lock | Effect::Share) | Meaning::With => ty.is_locked || name == "upgrade",
        Meaning::Does(Effect::Take)
        | Meaning::If(Effect::Take)
        | Meaning::Pass
        | Meaning::Assign
        | Meaning::Replace => ty.is_optional(),
        Meaning::Combine(_) | Meaning::Is(_) | Meaning::Unwrap | Meaning::Convert => {
            ty.is_optional() || ty.is_lock_result
        }
        _ => false,
    }
}
