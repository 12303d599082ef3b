//! Modules, imports, types, traits and `impl` blocks.

use smol_str::ToSmolStr;

use super::cursor::{Cursor, Parsed};
use super::items::*;
use super::{Context, Heading, Outliner};
use crate::base::{Name, Role};

impl Outliner {
    pub(super) fn module(&mut self, code: &mut Cursor, Heading { attributes, context, .. }: Heading) -> Parsed<()> {
        code.step();
        let (name, parent) = (code.name()?, context.scope);
        if code.eat(";") {
            let usual = (!attributes.has_fixed_path).then_some((None, Role::Production));
            for (path, role) in
                attributes.paths.into_iter().map(|(path, role)| (Some(FilePath::Written(path)), role)).chain(usual)
            {
                let (name, role) = (Some(name.clone()), role.max(context.role));
                self.outline.file_modules.push(FileModule { scope: parent, name, path, role });
            }
            return Ok(());
        }
        let start = code.here();
        let mut inside = code.group(b'{')?;
        let role = context.role.max(inside.inner_attributes()?.role);
        let folder = attributes.paths.into_iter().find(|(_, own)| *own <= role).map(|(path, _)| path);
        let (kind, scope) = (ScopeKind::Module { parent, name, folder }, self.outline.scopes.len());
        self.outline.scopes.push(Scope { kind, role, extent: code.since(start), imports: Vec::new() });
        self.items(inside, Context { scope, role, ..context });
        Ok(())
    }

    pub(super) fn import(&mut self, code: &mut Cursor, context: Context) -> Parsed<()> {
        code.step();
        let mut imports = Vec::new();
        use_tree(code, Path::new(), &mut imports)?;
        code.expect(";")?;
        self.outline.scopes[context.scope]
            .imports
            .extend(imports.into_iter().filter(|_| context.role < Role::Disabled));
        Ok(())
    }

    pub(super) fn extern_crate(&mut self, code: &mut Cursor, context: Context) -> Parsed<()> {
        code.step();
        let name = code.name()?;
        if code.eat_word("as") {
            let path = [if name == "self" { Name::new_static("crate") } else { name }].into();
            self.outline.scopes[context.scope].imports.push(Import::Named { name: code.name()?, path });
        }
        code.expect(";")
    }

    pub(super) fn data_type(&mut self, code: &mut Cursor, heading: Heading) -> Parsed<()> {
        let kind = if code.word(0) == "enum" { TypeKind::Enum } else { TypeKind::Struct };
        code.step();
        let (declared, mut generics) = (code.declared(heading.start)?, code.generics()?);
        code.where_clause(&mut generics)?;
        let is_braced = code.is_group(b'{');
        let variants = match kind {
            TypeKind::Enum => code.group(b'{')?.list(|code| self.variant(code))?,
            _ => vec![Variant { name: declared.name.clone(), fields: self.fields(code, Visibility::Private)? }],
        };
        if !is_braced {
            code.where_clause(&mut generics)?;
            code.expect(";")?;
        }
        let (Context { scope, role, .. }, traits) = (heading.context, heading.attributes.derives);
        self.outline.types.push(TypeDecl { scope, declared, kind, role, generics, traits, variants });
        Ok(())
    }

    fn variant(&mut self, code: &mut Cursor) -> Parsed<Variant> {
        let start = code.here();
        code.attributes()?;
        code.visibility();
        let variant = Variant { name: code.name()?, fields: self.fields(code, Visibility::Public)? };
        if code.eat("=") {
            code.skip_expression()?;
        }
        self.note_extent(code.since(start));
        Ok(variant)
    }

    fn fields(&mut self, code: &mut Cursor, least: Visibility) -> Parsed<Vec<Field>> {
        let is_named = code.is_group(b'{');
        if !is_named && !code.is_group(b'(') {
            return Ok(Vec::new());
        }
        let mut indices = 0usize..;
        code.any_group()?.list(|code| {
            let start = code.here();
            let (default, visibility) = (code.attributes()?.default, code.visibility().max(least));
            let declared = if is_named {
                let declared = code.declared(start.start)?;
                code.expect(":").map(|()| declared)?
            } else {
                let mut tip = *code;
                while tip.is_mark(1, b':') && tip.is_mark(2, b':') {
                    (0..3).for_each(|_| tip.step());
                }
                Declared { name: indices.next().unwrap_or(0).to_smolstr(), range: tip.here(), start: start.start }
            };
            let ty = code.ty()?;
            if code.eat("=") {
                code.skip_expression()?;
            }
            self.note_extent(code.since(start));
            Ok(Field { declared, visibility, ty, default })
        })
    }

    pub(super) fn alias(&mut self, code: &mut Cursor, context: Context) -> Parsed<()> {
        code.step();
        let (name, mut generics) = (code.name()?, code.generics()?);
        let bounds = if code.eat(":") { code.bounds()? } else { Vec::new() };
        code.where_clause(&mut generics)?;
        let ty = if code.eat("=") { code.ty()? } else { TypeExpr::Bounds(bounds) };
        code.where_clause(&mut generics)?;
        code.expect(";")?;
        match context.in_impl {
            Some(index) => self.outline.impls[index].associated_types.push((name, ty)),
            None if context.role == Role::Disabled => {}
            None => self.outline.aliases.push(Alias { scope: context.scope, name, generics, ty }),
        }
        Ok(())
    }

    pub(super) fn implementation(&mut self, code: &mut Cursor, context: Context) -> Parsed<()> {
        let start = code.here();
        code.step();
        let mut generics = self.generics_of_impl(code)?;
        code.eat_word("const");
        if !code.word(1).is_empty() {
            code.eat("!");
        }
        let (self_ty, trait_path) = match code.ty()? {
            TypeExpr::Named(path, _) if code.eat_word("for") => (code.ty()?, Some(path)),
            _ if code.eat_word("for") => (code.ty()?, Some(Path::new())),
            own => (own, None),
        };
        code.where_clause(&mut generics)?;
        let (scope, heading, is_in_trait) = (context.scope, code.since(start), trait_path.is_some());
        let block = Impl { scope, heading, self_ty, trait_path, generics, associated_types: Vec::new() };
        self.block(code, block, Context { is_in_trait, ..context })
    }

    /// `impl <A as B>::C {}` has none.
    fn generics_of_impl(&mut self, code: &mut Cursor) -> Parsed<Vec<Generic>> {
        let mut generics = Vec::new();
        match self.attempt(code, |_, code| code.generics().map(|all| generics = all)) {
            Err(stuck @ super::Stuck::TooDeep(_)) => Err(stuck),
            _ => Ok(generics),
        }
    }

    pub(super) fn trait_definition(&mut self, code: &mut Cursor, heading: Heading) -> Parsed<()> {
        let (start, Context { scope, role, .. }) = (code.here(), heading.context);
        code.step();
        let (declared, mut generics) = (code.declared(heading.start)?, code.generics()?);
        let supertraits = if code.eat(":") || code.eat("=") { code.bounds()? } else { Vec::new() };
        code.where_clause(&mut generics)?;
        let self_ty = TypeExpr::plain(&declared.name);
        let (kind, traits) = (TypeKind::Trait, supertraits.iter().map(|it| Name::new(it.name())).collect());
        self.outline.types.push(TypeDecl {
            scope,
            declared,
            kind,
            role,
            generics: Vec::new(),
            traits,
            variants: Vec::new(),
        });
        if code.eat(";") {
            return Ok(());
        }
        let block = Impl {
            scope,
            heading: code.since(start),
            self_ty,
            trait_path: None,
            generics,
            associated_types: Vec::new(),
        };
        self.block(code, block, Context { is_in_trait: true, ..heading.context })
    }

    fn block(&mut self, code: &mut Cursor, block: Impl, context: Context) -> Parsed<()> {
        let mut inside = code.group(b'{')?;
        let role = context.role.max(inside.inner_attributes()?.role);
        self.outline.impls.push(block);
        self.items(inside, Context { in_impl: Some(self.outline.impls.len() - 1), role, ..context });
        Ok(())
    }
}

impl Cursor<'_> {
    /// Up to a comma that is not among generic arguments.
    fn skip_expression(&mut self) -> Parsed<()> {
        while !self.is_done() && !self.is_mark(0, b',') {
            let has_arguments = self.is_mark(1, b':') && self.is_mark(2, b':') && self.is_mark(3, b'<');
            if has_arguments && !self.word(0).is_empty() {
                self.named()?;
            } else {
                self.skip();
            }
        }
        Ok(())
    }
}

fn use_tree(code: &mut Cursor, mut path: Path, imports: &mut Vec<Import>) -> Parsed<()> {
    code.eat("::");
    loop {
        if code.eat("*") {
            imports.push(Import::Glob(path));
            return Ok(());
        }
        if code.is_group(b'{') {
            return code.any_group()?.list(|code| use_tree(code, path.clone(), imports)).map(drop);
        }
        let name = code.name()?;
        if name != "self" || path.is_empty() {
            path.push(name);
        }
        if !code.eat("::") {
            let name = if code.eat_word("as") { code.name()? } else { path.last().cloned().unwrap_or_default() };
            imports.push(Import::Named { name, path });
            return Ok(());
        }
    }
}
