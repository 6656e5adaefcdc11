"""A Griffe extension for the reference. A class's docstring already lists its attributes."""

import griffe


class HideAttributes(griffe.Extension):
    def on_class_members(self, *, cls: griffe.Class, **_: object) -> None:
        for name, member in list(cls.members.items()):
            if not member.is_alias and member.is_attribute:
                cls.del_member(name)
