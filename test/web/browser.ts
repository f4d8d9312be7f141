import type { Browser, BrowserContextOptions, Locator, Page } from 'playwright-core';
import { launchChromium } from '../../scripts/bench/chromium.js';

/** One Chromium for a file. Each test gets a fresh page, and fails if that throws or calls any other host. */
export function useBrowser() {
  let browser: Browser;
  let faults: string[];
  beforeAll(async () => {
    browser = await launchChromium();
  });
  beforeEach(() => {
    faults = [];
  });
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    if (faults.length > 0) throw new Error(faults.join('\n'));
  });
  afterAll(() => browser.close());

  return async function open(url: string, options?: BrowserContextOptions): Promise<Page> {
    const page = await browser.newPage({ viewport: { width: 1400, height: 850 }, ...options });
    page.setDefaultTimeout(45_000);
    page.on('pageerror', (error) => faults.push(`${error.stack}`));
    page.on('console', (message) => /Content Security Policy/i.test(message.text()) && faults.push(message.text()));
    page.on(
      'request',
      (request) => new URL(request.url()).origin !== new URL(url).origin && faults.push(request.url()),
    );
    await page.goto(url);
    return page;
  };
}

export async function expectShown(locator: Locator): Promise<void> {
  await locator.first().waitFor();
}

export function cell(page: Page, taskId: string, state: string): Locator {
  return page.locator(`[role=gridcell][title^="${taskId},"][title*=": ${state}"]`);
}

export function button(within: Page | Locator, name: string): Locator {
  return within.getByRole('button', { name, exact: true });
}
