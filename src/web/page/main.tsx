import { render } from 'preact';
import { followLinks } from './data/location.js';
import { App } from './shell/app.js';

followLinks();
render(<App />, document.getElementById('app')!);
