//! Macros in the place of an item. Many only wrap items, which are read as they stand.

use super::cursor::{Cursor, Parsed};
use super::items::{FileModule, FilePath, Invocation, MacroRules};
use super::{Context, Heading, Outliner};
use crate::base::Role;

impl Cursor<'_> {
    pub(super) fn is_macro_call(&self) -> bool {
        let mut code = *self;
        code.eat("::");
        while code.is_mark(1, b':') && code.is_mark(2, b':') && !matches!(code.word(0), "use" | "impl") {
            (0..3).for_each(|_| code.step());
        }
        code.is_mark(1, b'!') && !matches!(code.word(0), "" | "impl")
    }

    /// `None` if only a build can tell, as with a path in `OUT_DIR`.
    fn file_path(mut self) -> Option<FilePath> {
        let Some(mut parts) = self.arguments_of("concat") else { return self.string().map(FilePath::Written) };
        let variable = parts.arguments_of("env").and_then(|mut it| it.string());
        parts.eat(",");
        let rest = parts.list(|it| it.string().map_or_else(|| it.stuck(), Ok)).ok()?.concat();
        match variable {
            Some(name) => (name == "CARGO_MANIFEST_DIR").then_some(FilePath::InPackage(rest)),
            None => Some(FilePath::Written(rest)),
        }
    }

    /// Takes a call of this macro, if one stands here.
    fn arguments_of(&mut self, name: &str) -> Option<Self> {
        let mut code = Some(*self).filter(Self::is_macro_call)?;
        code.skip_until(|it| it.is_mark(1, b'!'));
        let inside = (code.eat_word(name) && code.eat("!")).then(|| code.any_group().ok())??;
        *self = code;
        Some(inside)
    }
}

impl Outliner {
    pub(super) fn item_macro(&mut self, code: &mut Cursor, heading: Heading) -> Parsed<()> {
        let (start, context) = (code.here(), Context { is_macro_input: true, ..heading.context });
        code.skip_until(|it| it.is_mark(1, b'!'));
        let name = code.name()?;
        code.step();
        let defined = if name == "macro_rules" && !code.word(0).is_empty() { Some(code.name()?) } else { None };
        let opening = code.here();
        let mut inside = code.any_group()?;
        let (extent, closing) = (code.since(start), code.since(opening));
        code.eat(";");
        let Context { scope, in_impl, role, .. } = context;
        match (name.as_str(), defined) {
            (_, Some(name)) => {
                let rules = code.text.get(opening.end as usize..closing.end as usize - 1).unwrap_or_default();
                self.outline.macros.extend((role < Role::Disabled).then(|| MacroRules {
                    name,
                    rules: rules.to_owned(),
                    tokens: Default::default(),
                }));
            }
            ("include", _) => {
                self.outline.file_modules.push(FileModule { scope, name: None, path: inside.file_path(), role })
            }
            ("cfg_if" | "cfg_select", _) => {
                _ = self.attempt(&mut inside, |this, code| this.cfg_branches(code, context))
            }
            _ => {
                let all = |this: &mut Self, code: &mut Cursor| {
                    std::iter::from_fn(|| (!code.is_done()).then(|| this.item(code, context))).collect()
                };
                if inside.is_done() || self.attempt(&mut inside, all).is_err() {
                    self.outline.invocations.push(Invocation { scope, in_impl, extent, role });
                }
            }
        }
        Ok(())
    }

    /// `if #[cfg(..)] { .. } else { .. }`, or `predicate => { .. }`.
    fn cfg_branches(&mut self, code: &mut Cursor, context: Context) -> Parsed<()> {
        while !code.is_done() {
            let role = match code.eat_word("else") | code.eat_word("if") {
                true => code.attributes()?.role,
                false => code.cfg().and_then(|role| code.expect("=>").map(|()| role))?,
            };
            self.items(code.group(b'{')?, Context { role: context.role.max(role), ..context });
            code.eat(",");
        }
        Ok(())
    }
}
