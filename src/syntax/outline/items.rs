//! What one file declares, in a form that owns its data and can cross threads.

use std::sync::OnceLock;

use crate::base::{Name, Range, Role};
use crate::syntax::lexer::Token;

/// Most paths are one name, which needs no allocation.
pub type Path = smallvec::SmallVec<[Name; 1]>;

#[derive(Debug, Default)]
pub struct Outline {
    /// The file's own scope comes first, and a parent before its children. Declarations name a scope by its index.
    pub scopes: Vec<Scope>,
    pub file_modules: Vec<FileModule>,
    pub types: Vec<TypeDecl>,
    pub aliases: Vec<Alias>,
    pub impls: Vec<Impl>,
    pub functions: Vec<Function>,
    pub macros: Vec<MacroRules>,
    pub invocations: Vec<Invocation>,
    /// Each word that a function holds, with the function's index.
    pub words: Vec<(super::Occurrence, u32)>,
    /// The items, fields, variants and parameters, if they were asked for.
    pub extents: Vec<Range>,
    pub problems: Vec<Problem>,
}

/// Code that could not be read.
#[derive(Clone, Debug)]
pub struct Problem {
    pub at: u32,
    /// What is lost because of it.
    pub extent: Range,
    pub message: String,
    pub severity: Severity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// rustc would refuse it too, or it is past a limit.
    Error,
    /// It may well be valid.
    Notice,
}

#[derive(Debug, Default)]
pub struct Scope {
    pub kind: ScopeKind,
    pub role: Role,
    /// The braces of an inline module or block.
    pub extent: Range,
    pub imports: Vec<Import>,
}

#[derive(Debug, Default)]
pub enum ScopeKind {
    #[default]
    File,
    Module {
        parent: usize,
        name: Name,
        /// From `#[path]`.
        folder: Option<String>,
    },
    /// The items inside one function.
    Block { parent: usize },
}

#[derive(Debug)]
pub enum Import {
    Named { name: Name, path: Path },
    Glob(Path),
}

/// `mod name;`, or `include!("path")`.
#[derive(Debug)]
pub struct FileModule {
    pub scope: usize,
    /// `None` for an included file, whose items join the scope.
    pub name: Option<Name>,
    /// From `#[path]`, or the argument of `include!`.
    pub path: Option<FilePath>,
    pub role: Role,
}

#[derive(Debug)]
pub enum FilePath {
    Written(String),
    /// What follows `env!("CARGO_MANIFEST_DIR")`.
    InPackage(String),
}

/// The name in a declaration, and the offset at which its attributes start.
#[derive(Clone, Debug)]
pub struct Declared {
    pub name: Name,
    pub range: Range,
    pub start: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Visibility {
    Private,
    /// `pub(crate)` and its kin.
    Restricted,
    Public,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind {
    Struct,
    Enum,
    Trait,
}

#[derive(Debug)]
pub struct TypeDecl {
    pub scope: usize,
    pub declared: Declared,
    pub kind: TypeKind,
    pub role: Role,
    pub generics: Vec<Generic>,
    /// The traits that it derives, or a trait's supertraits.
    pub traits: Vec<Name>,
    /// A struct has one, under its own name.
    pub variants: Vec<Variant>,
}

#[derive(Debug)]
pub struct Variant {
    pub name: Name,
    pub fields: Vec<Field>,
}

#[derive(Debug)]
pub struct Field {
    /// A tuple field is named by its index.
    pub declared: Declared,
    pub visibility: Visibility,
    pub ty: TypeExpr,
    /// What follows `default =` in a `builder` or `serde` attribute.
    pub default: Option<Range>,
}

#[derive(Debug)]
pub struct Alias {
    pub scope: usize,
    pub name: Name,
    pub generics: Vec<Generic>,
    pub ty: TypeExpr,
}

#[derive(Debug)]
pub struct Generic {
    pub name: Name,
    pub bounds: Vec<TypeExpr>,
}

/// An `impl` block, or the items of a trait.
#[derive(Debug)]
pub struct Impl {
    pub scope: usize,
    /// From `impl` to the brace.
    pub heading: Range,
    pub self_ty: TypeExpr,
    pub trait_path: Option<Path>,
    pub generics: Vec<Generic>,
    pub associated_types: Vec<(Name, TypeExpr)>,
}

/// Anything with a body: constants and statics are functions without parameters.
#[derive(Debug)]
pub struct Function {
    /// Where it is declared.
    pub home: usize,
    /// Where the names in its body are looked up.
    pub scope: usize,
    pub in_impl: Option<usize>,
    pub declared: Declared,
    pub kind: FunctionKind,
    pub role: Role,
    pub test_clock: Option<Clock>,
    pub visibility: Visibility,
    pub generics: Vec<Generic>,
    /// With `self` first, if there is one.
    pub parameters: Vec<Parameter>,
    pub has_receiver: bool,
    pub output: TypeExpr,
    /// A trait's method need not have one.
    pub body: Option<Range>,
    /// A macro is given it, so it need not be Rust.
    pub is_macro_input: bool,
}

#[derive(Debug)]
pub struct Parameter {
    pub pattern: Range,
    pub ty: TypeExpr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    Constant,
    Blocking,
    Async,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    Wall,
    Paused,
}

#[derive(Debug)]
pub struct MacroRules {
    pub name: Name,
    /// What stands between the outer brackets.
    pub rules: String,
    /// Of the rules, from its first call on.
    pub(in crate::syntax) tokens: OnceLock<Vec<Token>>,
}

/// A macro in the place of an item, whose arguments are not items.
#[derive(Debug)]
pub struct Invocation {
    pub scope: usize,
    pub in_impl: Option<usize>,
    pub extent: Range,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Value,
    Shared,
    Exclusive,
}

/// A type as it is written.
#[derive(Debug, Default)]
pub enum TypeExpr {
    #[default]
    Unknown,
    /// The arguments include associated types (`Item = T`). `Fn(A) -> B` has the two arguments `(A,)` and `B`.
    Named(Path, Vec<TypeExpr>),
    Tuple(Vec<TypeExpr>),
    Slice(Box<TypeExpr>),
    Borrowed(Passing, Box<TypeExpr>),
    /// `dyn` or `impl`.
    Bounds(Vec<TypeExpr>),
}

impl TypeExpr {
    pub fn plain(name: &str) -> TypeExpr {
        TypeExpr::Named([Name::new(name)].into(), Vec::new())
    }

    pub fn name(&self) -> &str {
        if let TypeExpr::Named(path, _) = self { path.last().map_or("", Name::as_str) } else { "" }
    }

    /// The last name of each path in it.
    pub fn each_name<'a>(&'a self, visit: &mut dyn FnMut(&'a str)) {
        match self {
            TypeExpr::Unknown => {}
            TypeExpr::Named(path, parts) => {
                // `Self::Item` and `T::Item` depend on their first.
                path.first()
                    .filter(|it| path.len() > 1 && it.starts_with(char::is_uppercase))
                    .into_iter()
                    .for_each(|it| visit(it));
                visit(self.name());
                parts.iter().for_each(|it| it.each_name(visit));
            }
            TypeExpr::Tuple(parts) | TypeExpr::Bounds(parts) => parts.iter().for_each(|it| it.each_name(visit)),
            TypeExpr::Slice(inner) | TypeExpr::Borrowed(_, inner) => inner.each_name(visit),
        }
    }

    pub fn passing(&self) -> Passing {
        match self {
            TypeExpr::Borrowed(passing, _) => *passing,
            TypeExpr::Named(_, arguments) => match (self.name(), arguments.first()) {
                ("Pin", Some(pointer)) => pointer.passing(),
                ("Arc" | "Rc", _) => Passing::Shared,
                _ => Passing::Value,
            },
            _ => Passing::Value,
        }
    }
}
