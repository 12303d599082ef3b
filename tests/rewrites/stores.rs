//! Finds the fields that could be stores, and the operations on them, by their written types.

use syn::{Expr, ExprField, ExprMethodCall, Field, GenericArgument, Item, ItemStruct, Member, PathArguments, Type};

use crate::source::{Source, mentions, words};
use crate::walk::{Node, type_name, walk};

const POINTERS: [&str; 6] = ["Arc", "Rc", "Box", "Mutex", "RwLock", "RefCell"];
const CONTAINERS: [&str; 5] = ["VecDeque", "Vec", "HashMap", "BTreeMap", "Option"];
const LOCKING: [&str; 5] = ["lock", "write", "borrow_mut", "unwrap", "expect"];

pub struct Store<'a> {
    pub owner: &'a ItemStruct,
    pub field: &'a Field,
    pub name: String,
    /// The type under the pointers and locks.
    pub container: &'a Type,
    pub is_wrapped: bool,
}

/// A method of the container, called on the field in one expression.
pub struct Operation<'a> {
    pub call: &'a ExprMethodCall,
    pub place: &'a ExprField,
}

pub fn arguments(ty: &Type) -> Vec<&Type> {
    let Type::Path(path) = ty else { return Vec::new() };
    let PathArguments::AngleBracketed(list) = &path.path.segments.last().unwrap().arguments else { return Vec::new() };
    list.args.iter().filter_map(|it| if let GenericArgument::Type(ty) = it { Some(ty) } else { None }).collect()
}

/// Only fields whose name tells them from every other, and which no other file mentions.
pub fn find<'a>(source: &'a Source, other_files: &str) -> Vec<Store<'a>> {
    let mut names = Vec::new();
    walk(&source.tree, |node, _| {
        if let Node::Item(Item::Struct(it)) = node {
            names.extend(it.fields.iter().flat_map(|field| &field.ident).map(|name| name.to_string()));
        }
    });
    let mut stores = Vec::new();
    for item in &source.tree.items {
        let Item::Struct(owner) = item else { continue };
        for field in &owner.fields {
            let Some(name) = field.ident.as_ref().map(|it| it.to_string()) else { continue };
            let is_unique = names.iter().filter(|it| **it == name).count() == 1 && !mentions(other_files, &[&name]);
            let (container, is_wrapped) = unwrapped(source, &field.ty);
            if is_unique && owner.generics.params.is_empty() && CONTAINERS.contains(&&*type_name(container)) {
                stores.push(Store { owner, field, name, container, is_wrapped });
            }
        }
    }
    stores
}

fn unwrapped<'a>(source: &'a Source, ty: &'a Type) -> (&'a Type, bool) {
    let name = type_name(ty);
    let alias = source.tree.items.iter().find_map(|item| match item {
        Item::Type(it) if it.ident == name && it.generics.params.is_empty() => Some(&*it.ty),
        _ => None,
    });
    match (alias, arguments(ty).last()) {
        (Some(aliased), _) if words(source.of(ty)).count() == 1 => unwrapped(source, aliased),
        (_, Some(inner)) if POINTERS.contains(&&*name) => (unwrapped(source, inner).0, true),
        _ => (ty, false),
    }
}

impl Store<'_> {
    pub fn is(&self, member: &Member) -> bool {
        matches!(member, Member::Named(name) if *name == self.name)
    }

    pub fn each_operation(&self, source: &Source, mut on_operation: impl FnMut(Operation)) {
        walk(&source.tree, |node, context| {
            let Node::Expression(Expr::MethodCall(call)) = node else { return };
            let is_locked = !matches!(*call.receiver, Expr::Field(_));
            let place = under_locks(&call.receiver).filter(|it| self.is(&it.member));
            if let Some(place) = place.filter(|_| is_locked == self.is_wrapped && !context.is_in_module) {
                on_operation(Operation { call, place });
            }
        });
    }
}

fn under_locks(expression: &Expr) -> Option<&ExprField> {
    match expression {
        Expr::Field(place) => Some(place),
        Expr::Await(it) => under_locks(&it.base),
        Expr::MethodCall(call) if LOCKING.iter().any(|it| call.method == it) => under_locks(&call.receiver),
        _ => None,
    }
}
