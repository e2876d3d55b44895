// A chat's host, on the bridge of MCP Apps. `callTool` is the test's, and goes to a real client.
import { AppBridge, PostMessageTransport } from '@modelcontextprotocol/ext-apps/app-bridge'

const POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; connect-src 'none'"

window.showView = async (html, input, result) => {
  const frame = Object.assign(document.createElement('iframe'), { title: 'Review', sandbox: 'allow-scripts' })
  frame.style.cssText = 'width: 100%; border: 1px solid #8884; border-radius: 12px; box-sizing: border-box'
  document.querySelector('main').append(frame)
  const bridge = new AppBridge(
    null,
    { name: 'host', version: '1' },
    { serverTools: {}, updateModelContext: { text: {} } },
    { hostContext: { theme: 'light' } },
  )
  bridge.oncalltool = (params) => window.callTool(params)
  bridge.onupdatemodelcontext = async ({ content }) => {
    window.told = content[0].text
    return {}
  }
  bridge.onsizechange = ({ height }) => frame.style.setProperty('height', `${height + 2}px`)
  bridge.oninitialized = async () => {
    await bridge.sendToolInput({ arguments: input })
    await bridge.sendToolResult(result)
  }
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow))
  frame.srcdoc = html.replace('<title>', `<meta http-equiv="Content-Security-Policy" content="${POLICY}"><title>`)
  window.bridge = bridge
}
