"""A notebook in JupyterLab, in a real browser."""

KERNEL = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
# As --LabApp.expose_app_in_browser would, for servers whose options the test does not choose.
EXPOSE_APP = """
const parse = JSON.parse;
JSON.parse = (...args) => {
    const value = parse(...args);
    return value?.appName ? {...value, exposeAppInBrowser: true} : value;
};
"""


class Notebook:
    def __init__(self, page, url):
        self.page = page
        page.add_init_script(EXPOSE_APP)
        page.goto(url)

    def wait(self):
        self.page.wait_for_function(f"{KERNEL}?.status == 'idle'")

    def command(self, name):
        self.page.evaluate("name => { jupyterapp.commands.execute(name) }", name)

    def run(self, holding, retyped=None):
        """Run the cell whose text holds `holding`, and return it."""
        self.page.evaluate(
            """async ([holding, retyped]) => {
                const book = jupyterapp.shell.currentWidget.content;
                book.activeCellIndex = book.widgets.findIndex(({model}) =>
                    model.type == 'code' && model.sharedModel.getSource().includes(holding));
                if (retyped) book.activeCell.model.sharedModel.setSource(retyped);
                await book.scrollToItem(book.activeCellIndex, 'center');
            }""",
            [holding, retyped],
        )
        self.command("notebook:run-cell")
        return self.page.locator(".jp-Cell.jp-mod-active")
