"""Find how a real task is scored, without running its function, which would fetch its data.

The function's source is followed up to its `Task(...)`, and only the expressions that the scorer, metrics, epochs and
name depend on are evaluated. So these are the package's own objects, built by its own code.
"""

import ast
import functools
import inspect
import textwrap

SCORING_ARGUMENTS = ("scorer", "metrics", "epochs", "headline_metric", "name", "version")
DATA_VARIABLES = ("dataset", "samples", "ds", "combined_dataset", "combined_ds")


class NeedsDataError(Exception):
    pass


def scoring_of(function, arguments, given, adapt=None):
    """The scoring arguments of the `Task` that `function` returns.

    `given` replaces variables by name, and `adapt` is applied to each of the module's names that is used.
    """
    keywords = {name: _ready(value) for name, value in arguments.items()}
    return _follow(function, [], keywords, given, adapt)


def _ready(value):
    return lambda: value


def _follow(function, positional, keywords, given, adapt):
    function = inspect.unwrap(function)
    signature = inspect.signature(function)
    bound = signature.bind(*positional, **keywords).arguments
    variables = {}
    for name, parameter in signature.parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            variables[name] = _ready({key: value() for key, value in bound.get(name, {}).items()})
        else:
            variables[name] = bound.get(name, _ready(parameter.default))
    definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    return _Body(function.__globals__, variables, given, adapt).follow(definition.body)


class _Body:
    """A function's variables, each as a callable that computes it when first wanted."""

    def __init__(self, module, variables, given, adapt):
        self.module = module
        self.variables = variables
        self.given = given
        self.adapt = adapt
        self.task_calls = {}

    def follow(self, statements):
        for statement in statements:
            if isinstance(statement, ast.Return):
                return self._task(statement.value)
            if isinstance(statement, ast.If) and self._returns(statement):
                branch = statement.body if self._later(statement.test)() else statement.orelse
                scoring = self.follow(branch)
                if scoring is not None:
                    return scoring
            else:
                self._postpone(statement)
        return None

    @staticmethod
    def _returns(statement):
        return any(isinstance(node, ast.Return) for node in ast.walk(statement))

    def _task(self, expression):
        if isinstance(expression, ast.Name):
            expression = self.task_calls[expression.id]
        keywords = {}
        for keyword in expression.keywords:
            if keyword.arg is None:
                keywords |= {name: _ready(value) for name, value in self._later(keyword.value)().items()}
            else:
                keywords[keyword.arg] = self._later(keyword.value)
        if ast.unparse(expression.func) == "Task":
            return {name: value() for name, value in keywords.items() if name in SCORING_ARGUMENTS}
        positional = [self._later(argument) for argument in expression.args]
        return _follow(self._later(expression.func)(), positional, keywords, self.given, self.adapt)

    def _postpone(self, statement):
        if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Call):
            self.task_calls[ast.unparse(statement.targets[0])] = statement.value
        before = dict(self.variables)

        @functools.cache
        def run():
            namespace = self._namespace(statement, before)
            exec(compile(ast.Module([statement], []), "<task>", "exec"), namespace)
            return namespace

        def value_of(name):
            namespace = run()
            return namespace[name] if name in namespace else before[name]()

        for name in _changed_names(statement):
            self.variables[name] = functools.partial(value_of, name)

    def _later(self, expression):
        before = dict(self.variables)
        code = compile(ast.Expression(expression), "<task>", "eval")
        return functools.cache(lambda: eval(code, self._namespace(expression, before)))

    def _namespace(self, node, variables):
        namespace = dict(self.module)
        for part in ast.walk(node):
            if not (isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load)):
                continue
            if part.id in self.given:
                namespace[part.id] = self.given[part.id]
            elif part.id in DATA_VARIABLES and part.id in variables:
                raise NeedsDataError(f"the scoring depends on `{part.id}`: name a stand-in with `given`")
            elif part.id in variables:
                namespace[part.id] = variables[part.id]()
            elif self.adapt and part.id in self.module:
                namespace[part.id] = self.adapt(self.module[part.id])
        return namespace


def _changed_names(statement):
    if isinstance(statement, ast.FunctionDef):
        return [statement.name]
    names = []
    for node in ast.walk(statement):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.append(node.id)
        elif isinstance(node, ast.alias):
            names.append(node.asname or node.name)
        elif isinstance(node, ast.Attribute) and node.attr in ("append", "extend", "insert"):
            names.append(ast.unparse(node.value))
    return names
