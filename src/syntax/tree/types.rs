//! The types that are written in a body.

use syn::{GenericArgument, PathArguments, Type, TypeParamBound};

use super::path_of;
use crate::syntax::outline::{Passing, TypeExpr};

pub fn type_of(ty: &Type) -> TypeExpr {
    match ty {
        Type::Path(path) if path.qself.is_none() => named(&path.path),
        Type::Reference(reference) => {
            TypeExpr::Borrowed(borrowing(reference.mutability.as_ref()), Box::new(type_of(&reference.elem)))
        }
        Type::Tuple(tuple) => TypeExpr::Tuple(tuple.elems.iter().map(type_of).collect()),
        Type::Slice(syn::TypeSlice { elem, .. }) | Type::Array(syn::TypeArray { elem, .. }) => {
            TypeExpr::Slice(Box::new(type_of(elem)))
        }
        Type::Paren(syn::TypeParen { elem, .. }) | Type::Ptr(syn::TypePtr { elem, .. }) => type_of(elem),
        Type::TraitObject(syn::TypeTraitObject { bounds, .. }) | Type::ImplTrait(syn::TypeImplTrait { bounds, .. }) => {
            TypeExpr::Bounds(traits(bounds).collect())
        }
        _ => TypeExpr::Unknown,
    }
}

fn borrowing(mutability: Option<&syn::Token![mut]>) -> Passing {
    if mutability.is_some() { Passing::Exclusive } else { Passing::Shared }
}

/// The first type argument written anywhere in a path: `T` in `channel::<T>` and in `Vec::<T>::new`.
pub fn first_argument(path: &syn::Path) -> Option<TypeExpr> {
    path.segments.iter().find_map(|segment| arguments(&segment.arguments).into_iter().next())
}

fn named(path: &syn::Path) -> TypeExpr {
    TypeExpr::Named(path_of(path), path.segments.last().map(|last| arguments(&last.arguments)).unwrap_or_default())
}

fn arguments(arguments: &PathArguments) -> Vec<TypeExpr> {
    let lower = |argument: &GenericArgument| match argument {
        GenericArgument::Type(ty) | GenericArgument::AssocType(syn::AssocType { ty, .. }) => Some(type_of(ty)),
        _ => None,
    };
    match arguments {
        PathArguments::None => Vec::new(),
        PathArguments::AngleBracketed(list) => list.args.iter().filter_map(lower).collect(),
        PathArguments::Parenthesized(list) => {
            let output = if let syn::ReturnType::Type(_, ty) = &list.output { type_of(ty) } else { TypeExpr::Unknown };
            vec![TypeExpr::Tuple(list.inputs.iter().map(|input| type_of(&input.ty)).collect()), output]
        }
    }
}

fn traits<'a>(bounds: impl IntoIterator<Item = &'a TypeParamBound>) -> impl Iterator<Item = TypeExpr> {
    bounds.into_iter().filter_map(|bound| match bound {
        TypeParamBound::Trait(bound) => Some(named(&bound.path)),
        _ => None,
    })
}
