// A stock Hocuspocus server in a process of its own. Prints its port, and ends when stdin does.
import { Server } from '@hocuspocus/server'

const { httpServer } = new Server({ quiet: true })
httpServer.listen(0, '127.0.0.1', () => console.log(httpServer.address().port))
process.stdin.on('end', () => process.exit()).resume()
