//! The values that the properties `os` and `arch` can have in roll-out rules. The values are the
//! same as in Rust's `std::env::consts`.

use crate::model::closest;
use crate::text::is_same_name;

/// The possible values of one property, `os` or `arch`.
pub(in crate::rollout) struct Platforms {
    /// The values, separated by spaces. The three most common come first, for use in suggestions.
    names: &'static str,
    /// Names that Node, Go or `uname` use, each with Rust's name for the same platform.
    aliases: &'static [(&'static str, &'static str)],
}

const SYSTEMS: Platforms = Platforms {
    names: "linux macos windows aix android cygwin dragonfly emscripten freebsd fuchsia haiku hurd \
            illumos ios netbsd nto openbsd redox solaris tvos visionos vxworks wasi watchos",
    aliases: &[("darwin", "macos"), ("osx", "macos"), ("win32", "windows"), ("win64", "windows")],
};

const ARCHITECTURES: Platforms = Platforms {
    names: "x86_64 aarch64 x86 arm arm64ec csky hexagon loongarch32 loongarch64 m68k mips mips32r6 \
            mips64 mips64r6 powerpc powerpc64 riscv32 riscv64 s390x sparc sparc64 wasm32 wasm64",
    aliases: &[
        ("amd64", "x86_64"),
        ("x64", "x86_64"),
        ("arm64", "aarch64"),
        ("386", "x86"),
        ("i386", "x86"),
        ("i686", "x86"),
        ("ia32", "x86"),
    ],
};

impl Platforms {
    /// The possible values of a context property, or `None` if it can have any value.
    pub fn of(property: &str) -> Option<&'static Self> {
        match property {
            "os" => Some(&SYSTEMS),
            "arch" => Some(&ARCHITECTURES),
            _ => None,
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.names.split(' ')
    }

    /// The fix to suggest when `typed` is not one of the possible values.
    pub fn suggestion(&self, typed: &str) -> String {
        let alias = self.aliases.iter().find(|(alias, _)| is_same_name(alias, typed));
        match alias.map(|&(_, name)| name).or_else(|| closest(typed, self.names())) {
            Some(name) if name != typed && !typed.contains(',') => {
                format!("did you mean `{name}`?")
            }
            _ => {
                let common_names = Vec::from_iter(self.names().take(3)).join(", ");
                format!("use `IN` with a list of Rust's names for them, such as {common_names}")
            }
        }
    }
}
