"""A plug-in's layer or reward as code for an exported script, which must not need this package."""

import ast
from itertools import product

from explorer.plugins.definition import Definition
from explorer.plugins.reading import family_of
from explorer.spec.problems import BadInputError

ADD_LOSS = "keep_added_loss"  # the script's function that stands in for `explorer.add_loss`


def standalone_code(definition: Definition) -> str:
    """The source of a function that defines the layer's class, or the reward, and returns it.

    Within a function, the user's names and the script's cannot clash.
    """
    if not definition.source:
        raise BadInputError(
            f"{definition.name} has no file of its own, which a script could quote. "
            "Put it in one, and import that."
        )
    body = _WithoutExplorer().visit(ast.parse(definition.source)).body
    function = ast.parse(f"def define_{definition.kind}():\n return {definition.name}").body[0]
    assert isinstance(function, ast.FunctionDef)
    function.body[:0] = body
    code = ast.unparse(function)
    try:
        compile(code, definition.file, "exec")
    except SyntaxError as error:
        raise BadInputError(f"{definition.label} cannot go into a script: {error.msg}.") from None
    return code


class _WithoutExplorer(ast.NodeTransformer):
    """Takes out the marks, the tasks and the imports of this package, and unwraps what is shown."""

    def visit_Module(self, node: ast.Module) -> ast.AST:
        self._ours: dict[str, str] = {}  # this package's names, by the names that the file has
        kept: list[ast.stmt] = []
        for statement in node.body:
            match statement:
                case ast.ImportFrom(module="explorer", names=names):
                    self._ours |= {x.asname or x.name: x.name for x in names}
                case ast.Import(names=names):
                    ours = [x for x in names if x.name == "explorer"]
                    for alias, name in product(ours, ("show", "add_loss")):
                        self._ours[f"{alias.asname or alias.name}.{name}"] = name
                    statement.names = [x for x in names if x not in ours]
                    if statement.names:
                        kept.append(statement)
                case ast.ImportFrom(module="__future__"):
                    pass
                case ast.If(test=ast.Compare(left=ast.Name(id="__name__"))):
                    pass
                case ast.FunctionDef() | ast.ClassDef():
                    marks = statement.decorator_list
                    statement.decorator_list = [x for x in marks if not family_of(x)]
                    if "task" not in map(family_of, marks):
                        kept.append(statement)
                case _:
                    kept.append(statement)
        node.body = kept
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        given = [*node.args, *(keyword.value for keyword in node.keywords)]
        name = self._ours.get(ast.unparse(node.func))
        if name == "add_loss":
            node.func = ast.Name(ADD_LOSS)
        return given[-1] if name == "show" else node

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        self.generic_visit(node)
        return None if isinstance(node.value, ast.Name) else node

    def visit_Global(self, node: ast.Global) -> ast.AST:
        return ast.Nonlocal(node.names)

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if getattr(node, "body", None) == []:
            vars(node)["body"] = [ast.Pass()]
        return node
